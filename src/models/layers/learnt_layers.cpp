// Convolutions, linear maps, recurrence and attention.
#include <algorithm>
#include <array>

#include "models/layers/layer_keys.h"
#include "models/layers/layer_types.h"

namespace tutti::models {
namespace {

std::optional<Index> read_channels(const recipe::Table& table) {
  if (!table.has("channels")) return std::nullopt;
  return table.integer("channels", recipe::kRequired, {1, 65536});
}

/// Replaces the padding of time, so that no frame depends on a later one.
void make_causal(nn::ConvOptions& o, Index ops::Sizes::*time, bool transposed) {
  const Index span = o.dilation.*time * (o.kernel.*time - 1);
  o.padding.before.*time = transposed ? 0 : span;
  o.padding.after.*time = transposed ? std::max<Index>(span + 1 - o.stride.*time, 0) : 0;
}

template <Index kAxes, bool kTransposed>
Layer read_conv(const recipe::Table& table) {
  const std::optional<Index> channels = read_channels(table);
  nn::ConvOptions options{.channels = 0,
                          .kernel = read_sizes(table, "kernel", 1),
                          .stride = read_sizes(table, "stride", 1),
                          .dilation = read_sizes(table, "dilation", 1),
                          .groups = table.integer("groups", 1, kChannels),
                          .bias = table.flag("bias", true),
                          .weight_norm = table.flag("weight_norm", false)};
  options.padding = read_padding(table, options.kernel, options.dilation);
  if (table.flag("causal", false))
    make_causal(options, kAxes == 1 ? &ops::Sizes::width : &ops::Sizes::height, kTransposed);
  const ops::Sizes extra = kTransposed ? read_sizes(table, "output_padding", 0, 0) : 0;
  return {[=](const nn::Builder& net, Value x, Index outputs) {
    nn::ConvOptions sized = options;
    sized.channels = channels.value_or(outputs);
    return kTransposed ? nn::conv_transpose(net, of_rank(x, kAxes), sized, extra)
                       : nn::conv(net, of_rank(x, kAxes), sized);
  }};
}

Layer read_linear(const recipe::Table& table) {
  const std::optional<Index> channels = read_channels(table);
  const bool bias = table.flag("bias", true);
  const bool weight_norm = table.flag("weight_norm", false);
  const Index axis = read_axis(table, "channels");
  return {[=](const nn::Builder& net, Value x, Index outputs) {
    return nn::linear(net, x, {channels.value_or(outputs), bias, weight_norm, axis_in(x, axis)});
  }};
}

Layer read_attention(const recipe::Table& table) {
  const Index heads = table.integer("heads", 1, kChannels);
  const Index axis = read_axis(table, "time");
  const auto causal =
      table.has("causal") ? std::optional(table.flag("causal", true)) : std::nullopt;
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    const bool along_time = x.axis(axis) == 1 && x.has_time();
    return nn::attention(net, x, {heads, causal.value_or(along_time), axis});
  }};
}

template <Value (*kApply)(const nn::Builder&, Value, const nn::RecurrentOptions&)>
Layer read_recurrent(const recipe::Table& table) {
  const nn::RecurrentOptions options{table.integer("hidden", recipe::kRequired, kChannels),
                                     table.integer("layers", 1, {1, 16}),
                                     table.flag("bidirectional", false), read_axis(table, "time"),
                                     table.flag("weight_norm", false)};
  return {
      [=](const nn::Builder& net, Value x, Index /*outputs*/) { return kApply(net, x, options); }};
}

}  // namespace

std::span<const LayerType> learnt_layers() {
  static constexpr auto kTypes = std::to_array<LayerType>({
      {"conv1d", read_conv<1, false>},
      {"conv2d", read_conv<2, false>},
      {"conv_transpose1d", read_conv<1, true>},
      {"conv_transpose2d", read_conv<2, true>},
      {"linear", read_linear},
      {"lstm", read_recurrent<nn::lstm>},
      {"gru", read_recurrent<nn::gru>},
      {"attention", read_attention},
  });
  return kTypes;
}

}  // namespace tutti::models
