#include "models/layers/layer_types.h"

#include <algorithm>

#include "core/error.h"
#include "models/audio/spectral_keys.h"
#include "nn/layers.h"
#include "ops/convolution/pooling.h"
#include "ops/convolution/resize.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/dropout.h"
#include "ops/elementwise/multiply.h"
#include "ops/shape/concat.h"
#include "ops/shape/flatten.h"
#include "ops/spectral/sinc_resample.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

constexpr double kMaxWindow = 4096;

ops::Sizes read_sizes(const recipe::Table& table, const char* key, std::optional<Index> fallback,
                      double low = 1) {
  if (!table.holds_list(key)) return table.integer(key, fallback, {low, kMaxWindow});
  const std::vector<Index> both = table.integers(key, {}, {low, kMaxWindow});
  if (both.size() != 2) table.fail(key, "must be one number, or [height, width]");
  return {both[0], both[1]};
}

ops::Padding read_padding(const recipe::Table& table, ops::Sizes kernel, ops::Sizes dilation = 1) {
  if (!table.holds_text("padding")) {
    const ops::Sizes each = read_sizes(table, "padding", 0, 0);
    return {each, each};
  }
  return table.choice("padding", recipe::kRequired, {"same", "causal"}) == "same"
             ? ops::same_padding(kernel, dilation)
             : ops::causal_padding(kernel, dilation);
}

std::optional<Index> read_channels(const recipe::Table& table) {
  if (!table.has("channels")) return std::nullopt;
  return table.integer("channels", recipe::kRequired, {1, 65536});
}

Value of_rank(Value x, Index axes) {
  if (std::ssize(x.shape()) == axes + 2) return x;
  throw InputError("it needs {}, but gets {}",
                   axes == 1 ? "[examples, time, channels]" : "[examples, height, width, channels]",
                   to_text(x.shape()));
}

template <Index kAxes, bool kTransposed>
Layer read_conv(const recipe::Table& table) {
  const std::optional<Index> channels = read_channels(table);
  nn::ConvOptions options{.channels = 0,
                          .kernel = read_sizes(table, "kernel", 1),
                          .stride = read_sizes(table, "stride", 1),
                          .dilation = read_sizes(table, "dilation", 1),
                          .groups = table.integer("groups", 1, kChannels),
                          .bias = table.flag("bias", true)};
  options.padding = read_padding(table, options.kernel, options.dilation);
  const ops::Sizes extra = kTransposed ? read_sizes(table, "output_padding", 0, 0) : 0;
  return {[=](const nn::Builder& net, Value x, Index outputs) {
    nn::ConvOptions sized = options;
    sized.channels = channels.value_or(outputs);
    return kTransposed ? nn::conv_transpose(net, of_rank(x, kAxes), sized, extra)
                       : nn::conv(net, of_rank(x, kAxes), sized);
  }};
}

Layer read_linear(const recipe::Table& table) {
  return {[channels = read_channels(table), bias = table.flag("bias", true)](
              const nn::Builder& net, Value x, Index outputs) {
    return nn::linear(net, x, channels.value_or(outputs), bias);
  }};
}

Layer read_norm(const recipe::Table& table) {
  return {[options = read_batch_norm(table)](const nn::Builder& net, Value x, Index /*outputs*/) {
    return nn::batch_norm(net, x, options);
  }};
}

Layer read_layer_norm(const recipe::Table& table) {
  const double eps = table.number("eps", 1e-5, recipe::kPositive);
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    return nn::layer_norm(net, x, eps);
  }};
}

Layer read_attention(const recipe::Table& table) {
  const Index heads = table.integer("heads", 1, kChannels);
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    return nn::causal_attention(net, of_rank(x, 1), heads);
  }};
}

template <Value (*kApply)(const nn::Builder&, Value, const nn::RecurrentOptions&)>
Layer read_recurrent(const recipe::Table& table) {
  const nn::RecurrentOptions options{table.integer("hidden", recipe::kRequired, kChannels),
                                     table.integer("layers", 1, {1, 16}),
                                     table.flag("bidirectional", false)};
  return {[=](const nn::Builder& net, Value x, Index /*outputs*/) {
    return kApply(net, of_rank(x, 1), options);
  }};
}

/// A layer without parameters.
template <class F>
Layer plain(F apply) {
  return {[=](const nn::Builder& /*net*/, Value x, Index /*outputs*/) { return apply(x); }};
}

template <Value (*kApply)(Value)>
Layer read_plain(const recipe::Table& /*table*/) {
  return plain(kApply);
}

template <Value (*kResample)(Value)>
Layer read_resampling(const recipe::Table& /*table*/) {
  return plain([](Value x) { return kResample(of_rank(x, 1)); });
}

template <Value (*kTransform)(Value, ops::FrameSizes)>
Layer read_transform(const recipe::Table& table) {
  const ops::FrameSizes sizes = read_frame_sizes(table);
  return plain([=](Value x) { return kTransform(of_rank(x, 1), sizes); });
}

Layer read_magnitude(const recipe::Table& table) {
  const auto exponent = static_cast<float>(table.number("compression", 1, kCompression));
  return plain([=](Value x) { return ops::magnitudes(x, exponent); });
}

template <Value (*kPool)(Value, const ops::PoolOptions&)>
Layer read_pool(const recipe::Table& table) {
  ops::PoolOptions options{read_sizes(table, "kernel", 2)};
  if (table.has("stride")) options.stride = read_sizes(table, "stride", recipe::kRequired);
  options.padding = read_padding(table, options.kernel);
  return plain([=](Value x) { return kPool(x, options); });
}

Layer read_upsample(const recipe::Table& table) {
  const ops::Sizes scale = read_sizes(table, "scale", 2);
  const bool nearest =
      table.choice("mode", "nearest", {"nearest", "bilinear", "linear"}) == "nearest";
  return plain([=](Value x) {
    const ops::Sizes old = ops::sizes_of(x, "upsample");
    const ops::Sizes larger(old.height * scale.height, old.width * scale.width);
    return nearest ? ops::resize_nearest(x, larger) : ops::resize_bilinear(x, larger);
  });
}

Layer read_leaky_relu(const recipe::Table& table) {
  const auto slope = static_cast<float>(table.number("slope", 0.01, {0, 1}));
  return plain([=](Value x) { return ops::leaky_relu(x, slope); });
}

Layer read_dropout(const recipe::Table& table) {
  return plain(
      [p = table.number("p", 0.5, recipe::kFraction)](Value x) { return ops::dropout(x, p); });
}

template <Value (*kMerge)(Value, Value)>
Layer read_merge(const recipe::Table& /*table*/) {
  return {.merge = kMerge};
}

struct LayerType {
  std::string_view name;
  Layer (*read)(const recipe::Table&);
};

constexpr auto kTypes = std::to_array<LayerType>({
    {"conv1d", read_conv<1, false>},
    {"conv2d", read_conv<2, false>},
    {"conv_transpose1d", read_conv<1, true>},
    {"conv_transpose2d", read_conv<2, true>},
    {"linear", read_linear},
    {"lstm", read_recurrent<nn::lstm>},
    {"gru", read_recurrent<nn::gru>},
    {"attention", read_attention},
    {"batch_norm", read_norm},
    {"layer_norm", read_layer_norm},
    {"relu", read_plain<ops::relu>},
    {"leaky_relu", read_leaky_relu},
    {"sigmoid", read_plain<ops::sigmoid>},
    {"tanh", read_plain<ops::tanh>},
    {"glu", read_plain<ops::glu>},
    {"dropout", read_dropout},
    {"max_pool", read_pool<ops::max_pool>},
    {"avg_pool", read_pool<ops::average_pool>},
    {"global_avg_pool", read_plain<ops::global_average_pool>},
    {"upsample", read_upsample},
    {"double_rate", read_resampling<ops::double_rate>},
    {"halve_rate", read_resampling<ops::halve_rate>},
    {"stft", read_transform<ops::stft>},
    {"istft", read_transform<ops::inverse_stft>},
    {"magnitude", read_magnitude},
    {"flatten", read_plain<ops::flatten>},
    {"add", read_merge<ops::add>},
    {"multiply", read_merge<ops::multiply>},
    {"concat", read_merge<ops::concat>},
    {"apply_mask", read_merge<ops::apply_mask>},
});

}  // namespace

Layer read_layer(const recipe::Table& table) {
  std::vector<std::string_view> names(kTypes.size());
  std::ranges::transform(kTypes, names.begin(), &LayerType::name);
  const std::string type = table.choice("type", recipe::kRequired, names);
  return std::ranges::find(kTypes, type, &LayerType::name)->read(table);
}

}  // namespace tutti::models
