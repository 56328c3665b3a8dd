#include "models/audio/demucs.h"

#include <bit>

#include "models/audio/wave_u_net.h"
#include "nn/layers.h"
#include "ops/shape/crop.h"
#include "ops/spectral/sinc_resample.h"

namespace tutti::models {
namespace {

struct DemucsOptions {
  WaveUNetOptions levels;
  Index resample;
  bool causal;
};

Value bottleneck(const nn::Builder& net, Value x, const DemucsOptions& o) {
  const Index width = x.extent(-1);
  x = nn::lstm(net / "lstm", x, {.hidden = width, .layers = 2, .bidirectional = !o.causal});
  return o.causal ? x : nn::linear(net / "linear", x, width);
}

class Demucs final : public Architecture {
 public:
  explicit Demucs(const DemucsOptions& options) : options_(options) {}

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    const DemucsOptions& o = options_;
    const Length length = x.length();
    x = ops::resize_time(x, ceil_div(covered_length(length * o.resample, o.levels), o.resample));
    for (Index rate = 1; rate < o.resample; rate *= 2) x = ops::double_rate(x);
    x = wave_u_net(net, x, outputs, o.levels,
                   [&](Value y) { return bottleneck(net / "lstm", y, o); });
    for (Index rate = 1; rate < o.resample; rate *= 2) x = ops::halve_rate(x);
    return ops::resize_time(x, length);
  }

  void adjust(const ParameterLayout& layout, std::span<float> weights,
              std::uint64_t /*seed*/) const override {
    rescale_convolutions(layout, weights);
  }

  Normalization own_normalization() const override { return Normalization::Whole; }
  float output_offset() const override { return 0; }

 private:
  DemucsOptions options_;
};

}  // namespace

std::unique_ptr<Architecture> make_demucs(const recipe::Table& table) {
  const DemucsOptions options{
      .levels = read_wave_u_net(
          table,
          {.hidden = 48, .depth = 5, .kernel = 8, .stride = 4, .growth = 2, .max_hidden = 10000}),
      .resample = table.integer("resample", 4, {1, 8}),
      .causal = table.flag("causal", true)};
  table.finish();
  if (!std::has_single_bit(static_cast<unsigned>(options.resample))) {
    table.fail("resample", "must be 1, 2, 4 or 8");
  }
  return std::make_unique<Demucs>(options);
}

}  // namespace tutti::models
