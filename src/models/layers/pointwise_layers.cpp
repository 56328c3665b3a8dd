// Activations, other functions of each value, and arithmetic.
#include <array>

#include "models/layers/layer_keys.h"
#include "models/layers/layer_types.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/dropout.h"

namespace tutti::models {
namespace {

Layer read_leaky_relu(const recipe::Table& table) {
  const auto slope = static_cast<float>(table.number("slope", 0.01, {0, 1}));
  return plain([=](Value x) { return ops::leaky_relu(x, slope); });
}

Layer read_dropout(const recipe::Table& table) {
  return plain(
      [p = table.number("p", 0.5, recipe::kFraction)](Value x) { return ops::dropout(x, p); });
}

constexpr recipe::Bounds kFloats{-1e30, 1e30};

Layer read_prelu(const recipe::Table& table) {
  return {[per_channel = table.flag("per_channel", false)](const nn::Builder& net, Value x,
                                                           Index /*outputs*/) {
    return nn::prelu(net, x, per_channel);
  }};
}

Layer read_softmax(const recipe::Table& table) {
  return plain(
      [axis = read_axis(table, "channels")](Value x) { return ops::softmax(x, axis_in(x, axis)); });
}

Layer read_log(const recipe::Table& table) {
  const double floor = table.number("min", 1e-8, {1e-30, 1e30});
  return plain([=](Value x) { return ops::log(ops::at_least(x, floor)); });
}

Layer read_power(const recipe::Table& table) {
  const auto exponent = static_cast<float>(table.number("exponent", recipe::kRequired, {-16, 16}));
  return plain([=](Value x) { return ops::power(x, exponent); });
}

Layer read_scale(const recipe::Table& table) {
  const double factor = table.number("factor", 1, kFloats);
  const double offset = table.number("offset", 0, kFloats);
  return plain([=](Value x) { return ops::scale_shift(x, factor, offset); });
}

}  // namespace

std::span<const LayerType> pointwise_layers() {
  static constexpr auto kTypes = std::to_array<LayerType>({
      {"relu", read_plain<ops::relu>},
      {"leaky_relu", read_leaky_relu},
      {"prelu", read_prelu},
      {"silu", read_plain<ops::silu>},
      {"gelu", read_plain<ops::gelu>},
      {"sigmoid", read_plain<ops::sigmoid>},
      {"tanh", read_plain<ops::tanh>},
      {"glu", read_plain<ops::glu>},
      {"softmax", read_softmax},
      {"dropout", read_dropout},
      {"log", read_log},
      {"power", read_power},
      {"scale", read_scale},
      {"exp", read_plain<ops::exp>},
      {"sin", read_plain<ops::sin>},
      {"cos", read_plain<ops::cos>},
      {"abs", read_plain<ops::abs>},
      {"add", read_merge<ops::add>},
      {"subtract", read_merge<ops::subtract>},
      {"multiply", read_merge<ops::multiply>},
      {"divide", read_merge<ops::divide>},
      {"atan2", read_merge<ops::atan2>},
  });
  return kTypes;
}

}  // namespace tutti::models
