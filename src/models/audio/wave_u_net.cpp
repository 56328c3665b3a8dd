#include "models/audio/wave_u_net.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nn/layers.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/shape/crop.h"

namespace tutti::models {
namespace {

Value encoder_block(const nn::Builder& net, Value x, Index channels, const WaveUNetOptions& o) {
  x = ops::relu(
      nn::conv(net / "0", x, {.channels = channels, .kernel = o.kernel, .stride = o.stride}));
  return ops::glu(nn::conv(net / "2", x, {.channels = 2 * channels}));
}

Value decoder_block(const nn::Builder& net, Value x, Index channels, const WaveUNetOptions& o) {
  x = ops::glu(nn::conv(net / "0", x, {.channels = 2 * x.extent(-1)}));
  return nn::conv_transpose(net / "2", x,
                            {.channels = channels, .kernel = o.kernel, .stride = o.stride});
}

double standard_deviation(std::span<const float> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1));
}

}  // namespace

WaveUNetOptions read_wave_u_net(const recipe::Table& table, const WaveUNetOptions& defaults) {
  const WaveUNetOptions options{
      .hidden = table.integer("hidden", defaults.hidden, kChannels),
      .depth = table.integer("depth", defaults.depth, {1, 16}),
      .kernel = table.integer("kernel", defaults.kernel, {1, 1024}),
      .stride = table.integer("stride", defaults.stride, {1, 1024}),
      .growth = table.number("growth", defaults.growth, {1, 16}),
      .max_hidden = table.integer("max_hidden", defaults.max_hidden, kChannels)};
  if (std::pow(options.stride, options.depth) > 0x1p24) {
    table.fail("depth", "is too large for this stride: stride^depth may be at most 16777216");
  }
  return options;
}

Length covered_length(Length length, const WaveUNetOptions& options) {
  const WaveUNetOptions& o = options;
  for (Index i = 0; i < o.depth; ++i) {
    length = ceil_div(longer(length - o.kernel, 0), o.stride) + 1;
  }
  for (Index i = 0; i < o.depth; ++i) length = (length - 1) * o.stride + o.kernel;
  return length;
}

Value wave_u_net(const nn::Builder& net, Value x, Index outputs, const WaveUNetOptions& options,
                 const std::function<Value(Value)>& bottleneck) {
  const WaveUNetOptions& o = options;
  std::vector<Value> levels{x};
  Index channels = std::min(o.hidden, o.max_hidden);
  for (Index i = 0; i < o.depth; ++i) {
    levels.push_back(encoder_block(net / "encoder" / i, levels.back(), channels, o));
    channels = std::min(static_cast<Index>(static_cast<double>(channels) * o.growth), o.max_hidden);
  }
  x = bottleneck(levels.back());
  for (Index j = 0; j < o.depth; ++j) {
    x = ops::add(x, ops::cut_time(levels.back(), x.length()));
    levels.pop_back();
    const bool last = j + 1 == o.depth;
    x = decoder_block(net / "decoder" / j, x, last ? outputs : levels.back().extent(-1), o);
    if (!last) x = ops::relu(x);
  }
  return x;
}

void rescale_convolutions(const ParameterLayout& layout, std::span<float> weights) {
  const std::vector<Parameter>& all = layout.all();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].shape.size() != 3 || all[i].range.count < 2) continue;
    const auto scale =
        static_cast<float>(std::sqrt(standard_deviation(slice(weights, all[i])) / 0.1));
    for (float& value : slice(weights, all[i])) value /= scale;
    for (float& value : slice(weights, all[i + 1])) value /= scale;
  }
}

}  // namespace tutti::models
