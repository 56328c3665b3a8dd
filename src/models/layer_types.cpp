#include "models/layer_types.h"

#include <algorithm>

#include "core/error.h"
#include "models/spectral_keys.h"
#include "ops/activation.h"
#include "ops/add.h"
#include "ops/concat.h"
#include "ops/dropout.h"
#include "ops/flatten.h"
#include "ops/layers.h"
#include "ops/multiply.h"
#include "ops/pooling.h"
#include "ops/resize.h"
#include "ops/sinc_resample.h"
#include "ops/spectrum.h"

namespace tutti {
namespace {

constexpr double kMaxWindow = 4096;

Sizes read_sizes(const Table& table, const char* key, std::optional<Index> fallback,
                 double low = 1) {
  if (!table.holds_list(key)) return table.integer(key, fallback, {low, kMaxWindow});
  const std::vector<Index> both = table.integers(key, {}, {low, kMaxWindow});
  if (both.size() != 2) table.fail(key, "must be one number, or [height, width]");
  return {both[0], both[1]};
}

Padding read_padding(const Table& table, Sizes kernel, Sizes dilation = 1) {
  if (!table.holds_text("padding")) {
    const Sizes each = read_sizes(table, "padding", 0, 0);
    return {each, each};
  }
  return table.choice("padding", kRequired, {"same", "causal"}) == "same"
             ? same_padding(kernel, dilation)
             : causal_padding(kernel, dilation);
}

std::optional<Index> read_channels(const Table& table) {
  if (!table.has("channels")) return std::nullopt;
  return table.integer("channels", kRequired, {1, 65536});
}

Value of_rank(Value x, Index axes) {
  if (std::ssize(x.shape()) == axes + 2) return x;
  throw InputError("it needs {}, but gets {}",
                   axes == 1 ? "[examples, time, channels]" : "[examples, height, width, channels]",
                   to_text(x.shape()));
}

template <Index kAxes, bool kTransposed>
Layer read_conv(const Table& table) {
  const std::optional<Index> channels = read_channels(table);
  ConvOptions options{.channels = 0,
                      .kernel = read_sizes(table, "kernel", 1),
                      .stride = read_sizes(table, "stride", 1),
                      .dilation = read_sizes(table, "dilation", 1),
                      .groups = table.integer("groups", 1, kChannels),
                      .bias = table.flag("bias", true)};
  options.padding = read_padding(table, options.kernel, options.dilation);
  const Sizes extra = kTransposed ? read_sizes(table, "output_padding", 0, 0) : 0;
  return {[=](const Builder& net, Value x, Index outputs) {
    ConvOptions sized = options;
    sized.channels = channels.value_or(outputs);
    return kTransposed ? conv_transpose(net, of_rank(x, kAxes), sized, extra)
                       : conv(net, of_rank(x, kAxes), sized);
  }};
}

Layer read_linear(const Table& table) {
  return {[channels = read_channels(table), bias = table.flag("bias", true)](
              const Builder& net, Value x, Index outputs) {
    return linear(net, x, channels.value_or(outputs), bias);
  }};
}

Layer read_norm(const Table& table) {
  return {[options = read_batch_norm(table)](const Builder& net, Value x, Index /*outputs*/) {
    return batch_norm(net, x, options);
  }};
}

Layer read_layer_norm(const Table& table) {
  const double eps = table.number("eps", 1e-5, kPositive);
  return {[=](const Builder& net, Value x, Index /*outputs*/) { return layer_norm(net, x, eps); }};
}

Layer read_attention(const Table& table) {
  const Index heads = table.integer("heads", 1, kChannels);
  return {[=](const Builder& net, Value x, Index /*outputs*/) {
    return causal_attention(net, of_rank(x, 1), heads);
  }};
}

template <Value (*kApply)(const Builder&, Value, const RecurrentOptions&)>
Layer read_recurrent(const Table& table) {
  const RecurrentOptions options{table.integer("hidden", kRequired, kChannels),
                                 table.integer("layers", 1, {1, 16}),
                                 table.flag("bidirectional", false)};
  return {[=](const Builder& net, Value x, Index /*outputs*/) {
    return kApply(net, of_rank(x, 1), options);
  }};
}

/// A layer without parameters.
template <class F>
Layer plain(F apply) {
  return {[=](const Builder& /*net*/, Value x, Index /*outputs*/) { return apply(x); }};
}

template <Value (*kApply)(Value)>
Layer read_plain(const Table& /*table*/) {
  return plain(kApply);
}

template <Value (*kResample)(Value)>
Layer read_resampling(const Table& /*table*/) {
  return plain([](Value x) { return kResample(of_rank(x, 1)); });
}

template <Value (*kTransform)(Value, FrameSizes)>
Layer read_transform(const Table& table) {
  const FrameSizes sizes = read_frame_sizes(table);
  return plain([=](Value x) { return kTransform(of_rank(x, 1), sizes); });
}

Layer read_magnitude(const Table& table) {
  const auto exponent = static_cast<float>(table.number("compression", 1, kCompression));
  return plain([=](Value x) { return magnitudes(x, exponent); });
}

template <Value (*kPool)(Value, const PoolOptions&)>
Layer read_pool(const Table& table) {
  PoolOptions options{read_sizes(table, "kernel", 2)};
  if (table.has("stride")) options.stride = read_sizes(table, "stride", kRequired);
  options.padding = read_padding(table, options.kernel);
  return plain([=](Value x) { return kPool(x, options); });
}

Layer read_upsample(const Table& table) {
  const Sizes scale = read_sizes(table, "scale", 2);
  const bool nearest =
      table.choice("mode", "nearest", {"nearest", "bilinear", "linear"}) == "nearest";
  return plain([=](Value x) {
    const Sizes old = sizes_of(x, "upsample");
    const Sizes larger(old.height * scale.height, old.width * scale.width);
    return nearest ? resize_nearest(x, larger) : resize_bilinear(x, larger);
  });
}

Layer read_leaky_relu(const Table& table) {
  const auto slope = static_cast<float>(table.number("slope", 0.01, {0, 1}));
  return plain([=](Value x) { return leaky_relu(x, slope); });
}

Layer read_dropout(const Table& table) {
  return plain([p = table.number("p", 0.5, kFraction)](Value x) { return dropout(x, p); });
}

template <Value (*kMerge)(Value, Value)>
Layer read_merge(const Table& /*table*/) {
  return {.merge = kMerge};
}

struct LayerType {
  std::string_view name;
  Layer (*read)(const Table&);
};

constexpr auto kTypes = std::to_array<LayerType>({
    {"conv1d", read_conv<1, false>},
    {"conv2d", read_conv<2, false>},
    {"conv_transpose1d", read_conv<1, true>},
    {"conv_transpose2d", read_conv<2, true>},
    {"linear", read_linear},
    {"lstm", read_recurrent<lstm>},
    {"gru", read_recurrent<gru>},
    {"attention", read_attention},
    {"batch_norm", read_norm},
    {"layer_norm", read_layer_norm},
    {"relu", read_plain<relu>},
    {"leaky_relu", read_leaky_relu},
    {"sigmoid", read_plain<sigmoid>},
    {"tanh", read_plain<tanh>},
    {"glu", read_plain<glu>},
    {"dropout", read_dropout},
    {"max_pool", read_pool<max_pool>},
    {"avg_pool", read_pool<average_pool>},
    {"global_avg_pool", read_plain<global_average_pool>},
    {"upsample", read_upsample},
    {"double_rate", read_resampling<double_rate>},
    {"halve_rate", read_resampling<halve_rate>},
    {"stft", read_transform<stft>},
    {"istft", read_transform<inverse_stft>},
    {"magnitude", read_magnitude},
    {"flatten", read_plain<flatten>},
    {"add", read_merge<add>},
    {"multiply", read_merge<multiply>},
    {"concat", read_merge<concat>},
    {"apply_mask", read_merge<apply_mask>},
});

}  // namespace

Layer read_layer(const Table& table) {
  std::vector<std::string_view> names(kTypes.size());
  std::ranges::transform(kTypes, names.begin(), &LayerType::name);
  const std::string type = table.choice("type", kRequired, names);
  return std::ranges::find(kTypes, type, &LayerType::name)->read(table);
}

}  // namespace tutti
