#include "models/demucs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "ops/activation.h"
#include "ops/add.h"
#include "ops/deviation.h"
#include "ops/layers.h"
#include "ops/resize_time.h"
#include "ops/scale.h"
#include "ops/sinc_resample.h"

namespace tutti {
namespace {

struct DemucsOptions {
  Index hidden;
  Index depth;
  Index kernel;
  Index stride;
  double growth;
  Index max_hidden;
  Index resample;
  bool causal;
  bool normalize;
};

/// The shortest length of at least `length` that every strided convolution covers exactly.
Index valid_length(Index length, const DemucsOptions& o) {
  length *= o.resample;
  for (Index i = 0; i < o.depth; ++i) {
    length = ceil_div(std::max<Index>(length - o.kernel, 0), o.stride) + 1;
  }
  for (Index i = 0; i < o.depth; ++i) length = (length - 1) * o.stride + o.kernel;
  return ceil_div(length, o.resample);
}

Value encoder_block(const Builder& net, Value x, Index channels, const DemucsOptions& o) {
  x = relu(conv(net / "0", x, {.channels = channels, .kernel = o.kernel, .stride = o.stride}));
  return glu(conv(net / "2", x, {.channels = 2 * channels}));
}

Value bottleneck(const Builder& net, Value x, const DemucsOptions& o) {
  const Index width = x.extent(-1);
  x = lstm(net / "lstm", x, {.hidden = width, .layers = 2, .bidirectional = !o.causal});
  return o.causal ? x : linear(net / "linear", x, width);
}

Value decoder_block(const Builder& net, Value x, Index channels, const DemucsOptions& o) {
  x = glu(conv(net / "0", x, {.channels = 2 * x.extent(-1)}));
  return conv_transpose(net / "2", x,
                        {.channels = channels, .kernel = o.kernel, .stride = o.stride});
}

Value u_net(const Builder& net, Value x, const DemucsOptions& o) {
  std::vector<Value> levels{x};
  Index channels = std::min(o.hidden, o.max_hidden);
  for (Index i = 0; i < o.depth; ++i) {
    levels.push_back(encoder_block(net / "encoder" / i, levels.back(), channels, o));
    channels = std::min(static_cast<Index>(static_cast<double>(channels) * o.growth), o.max_hidden);
  }
  x = bottleneck(net / "lstm", levels.back(), o);
  for (Index j = 0; j < o.depth; ++j) {
    x = add(x, resize_time(levels.back(), x.extent(1)));
    levels.pop_back();
    x = decoder_block(net / "decoder" / j, x, levels.back().extent(-1), o);
    if (j + 1 < o.depth) x = relu(x);
  }
  return x;
}

double standard_deviation(std::span<const float> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1));
}

class Demucs final : public Architecture {
 public:
  explicit Demucs(const DemucsOptions& options) : options_(options) {}

  Value build(const Builder& net, Value x, Index /*outputs*/) const override {
    const DemucsOptions& o = options_;
    const Index length = x.extent(1);
    const Value level = deviation(x);
    if (o.normalize) x = divide_by_level(x, level, 1e-3F);
    x = resize_time(x, valid_length(length, o));
    for (Index rate = 1; rate < o.resample; rate *= 2) x = double_rate(x);
    x = u_net(net, x, o);
    for (Index rate = 1; rate < o.resample; rate *= 2) x = halve_rate(x);
    x = resize_time(x, length);
    return o.normalize ? multiply_by_level(x, level) : x;
  }

  // Pulls each convolution's weight, and the bias that follows it, towards a deviation of 0.1.
  void adjust(const ParameterLayout& layout, std::span<float> weights,
              std::uint64_t /*seed*/) const override {
    const std::vector<Parameter>& all = layout.all();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].shape.size() != 3 || all[i].range.count < 2) continue;
      const auto scale =
          static_cast<float>(std::sqrt(standard_deviation(slice(weights, all[i])) / 0.1));
      for (float& value : slice(weights, all[i])) value /= scale;
      for (float& value : slice(weights, all[i + 1])) value /= scale;
    }
  }

  bool has_polarity() const override { return true; }

 private:
  DemucsOptions options_;
};

}  // namespace

std::unique_ptr<Architecture> make_demucs(const Table& table) {
  const DemucsOptions options{.hidden = table.integer("hidden", 48, {1, 16384}),
                              .depth = table.integer("depth", 5, {1, 16}),
                              .kernel = table.integer("kernel", 8, {1, 1024}),
                              .stride = table.integer("stride", 4, {1, 1024}),
                              .growth = table.number("growth", 2, {1, 16}),
                              .max_hidden = table.integer("max_hidden", 10000, {1, 16384}),
                              .resample = table.integer("resample", 4, {1, 8}),
                              .causal = table.flag("causal", true),
                              .normalize = table.flag("normalize", true)};
  table.finish();
  if (!std::has_single_bit(static_cast<unsigned>(options.resample))) {
    table.fail("resample", "must be 1, 2, 4 or 8");
  }
  if (std::pow(options.stride, options.depth) > 0x1p24) {
    table.fail("depth", "is too large for this stride: stride^depth may be at most 16777216");
  }
  return std::make_unique<Demucs>(options);
}

}  // namespace tutti
