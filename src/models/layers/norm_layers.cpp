// Normalisations, and learnt gains and biases.
#include <array>

#include "models/layers/layer_keys.h"
#include "models/layers/layer_types.h"
#include "ops/elementwise/arithmetic.h"

namespace tutti::models {
namespace {

double read_eps(const recipe::Table& table) { return table.number("eps", 1e-5, recipe::kPositive); }

Layer read_batch_norm_layer(const recipe::Table& table) {
  return {[options = read_batch_norm(table)](const nn::Builder& net, Value x, Index /*outputs*/) {
    return nn::batch_norm(net, x, options);
  }};
}

Layer read_layer_norm(const recipe::Table& table) {
  const double eps = read_eps(table);
  const std::vector<Index> axes = read_axes(table, "axes", "channels");
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    return nn::layer_norm(net, x, eps, axes_in(x, axes));
  }};
}

template <bool kGrouped>
Layer read_group_norm(const recipe::Table& table) {
  nn::GroupNormOptions options{.eps = read_eps(table), .affine = table.flag("affine", kGrouped)};
  if (kGrouped) options.groups = table.integer("groups", recipe::kRequired, kChannels);
  if (table.has("axes")) options.axes = read_axes(table, "axes", recipe::kRequired);
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    nn::GroupNormOptions checked = options;
    checked.axes = axes_in(x, options.axes);
    return nn::group_norm(net, x, checked);
  }};
}

Layer read_bias(const recipe::Table& table) {
  return {[axes = read_axes(table, "axes", "channels")](const nn::Builder& net, Value x,
                                                        Index /*outputs*/) {
    return x + nn::parameter_along(net, "bias", x, axes_in(x, axes), 0);
  }};
}

Layer read_gain(const recipe::Table& table) {
  return {[axes = read_axes(table, "axes", "channels")](const nn::Builder& net, Value x,
                                                        Index /*outputs*/) {
    return x * nn::parameter_along(net, "weight", x, axes_in(x, axes), 1);
  }};
}

}  // namespace

std::span<const LayerType> norm_layers() {
  static constexpr auto kTypes = std::to_array<LayerType>({
      {"batch_norm", read_batch_norm_layer},
      {"layer_norm", read_layer_norm},
      {"group_norm", read_group_norm<true>},
      {"instance_norm", read_group_norm<false>},
      {"bias", read_bias},
      {"gain", read_gain},
  });
  return kTypes;
}

}  // namespace tutti::models
