#include "models/audio/cleanunet.h"

#include <fmt/format.h>

#include "models/audio/wave_u_net.h"
#include "nn/layers.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/shape/crop.h"

namespace tutti::models {
namespace {

struct CleanUNetOptions {
  WaveUNetOptions levels;
  Index width;
  Index layers;
  Index heads;
  Index feed_forward;
};

Value normalised(const nn::Builder& net, Value x) {
  return nn::layer_norm(net / "layer_norm", x, 1e-6);
}

Value transformer_block(const nn::Builder& net, Value x, const CleanUNetOptions& o) {
  x = normalised(net / "slf_attn", ops::add(x, nn::attention(net / "slf_attn", x, {o.heads})));
  const nn::Builder feed = net / "pos_ffn";
  const Value inner = ops::relu(nn::linear(feed / "w_1", x, o.feed_forward));
  return normalised(feed, ops::add(x, nn::linear(feed / "w_2", inner, o.width)));
}

Value transformer(const nn::Builder& net, Value x, const CleanUNetOptions& o) {
  const Index channels = x.extent(-1);
  x = normalised(net / "tsfm_encoder", nn::conv(net / "tsfm_conv1", x, {.channels = o.width}));
  for (Index i = 0; i < o.layers; ++i) {
    x = transformer_block(net / "tsfm_encoder" / "layer_stack" / i, x, o);
  }
  return nn::conv(net / "tsfm_conv2", x, {.channels = channels});
}

class CleanUNet final : public Architecture {
 public:
  explicit CleanUNet(const CleanUNetOptions& options) : options_(options) {}

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    const CleanUNetOptions& o = options_;
    const Length length = x.length();
    x = ops::resize_time(x, covered_length(length, o.levels));
    x = wave_u_net(net, x, outputs, o.levels, [&](Value y) { return transformer(net, y, o); });
    return ops::cut_time(x, length);
  }

  void adjust(const ParameterLayout& layout, std::span<float> weights,
              std::uint64_t /*seed*/) const override {
    rescale_convolutions(layout, weights);
  }

  Normalization own_normalization() const override { return Normalization::Whole; }

 private:
  CleanUNetOptions options_;
};

}  // namespace

std::unique_ptr<Architecture> make_cleanunet(const recipe::Table& table) {
  const CleanUNetOptions options{
      .levels = read_wave_u_net(
          table,
          {.hidden = 64, .depth = 8, .kernel = 4, .stride = 2, .growth = 2, .max_hidden = 768}),
      .width = table.integer("width", 512, kChannels),
      .layers = table.integer("layers", 5, {1, 64}),
      .heads = table.integer("heads", 8, kChannels),
      .feed_forward = table.integer("feed_forward", 2048, {1, 65536})};
  table.finish();
  if (options.width % options.heads != 0) {
    table.fail("heads", fmt::format("is {}, but must divide width, which is {}", options.heads,
                                    options.width));
  }
  return std::make_unique<CleanUNet>(options);
}

}  // namespace tutti::models
