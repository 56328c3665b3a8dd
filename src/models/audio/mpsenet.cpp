#include "models/audio/mpsenet.h"

#include "models/audio/spectral_keys.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

class MpSeNet final : public Architecture {
 public:
  explicit MpSeNet(const recipe::Table& table)
      : frames_(read_frame_sizes(table, {400, 100, {}})),
        width_(table.integer("channels", 64, {kHeads, 1024})),
        blocks_(table.integer("blocks", 4, {1, 16})) {
    if (frames_.fft_size % 4 != 0) table.fail("fft_size", "must be a multiple of 4");
    if (width_ % kHeads != 0)
      table.fail("channels", "must be a multiple of 4, the number of heads");
  }

  /// It sets the level itself, as its authors' programs do.
  Normalization fresh_normalization() const override { return Normalization::None; }

  /// Its authors give it whole utterances, and few are longer.
  double least_chunk_seconds() const override { return 8; }

  Value build(const nn::Builder& net, Value noisy, Index /*outputs*/) const override {
    expect_one_channel(noisy);
    const Value gain = ops::rsqrt(ops::mean(ops::square(noisy), {1}) + 1e-20);
    const Value spectrum = ops::stft(noisy * gain, frames_);
    const Index bins = frames_.bins();
    const Value magnitude = ops::magnitudes(spectrum, kExponent, 1e-9F);
    const Value real = ops::slice(spectrum, -1, {0, bins}) + 1e-5;
    const Value phase = ops::atan2(ops::slice(spectrum, -1, {bins, bins}) + 1e-10, real);

    const nn::Builder encoder = net / "dense_encoder";
    Value x = ops::with_frequency_axis(ops::concat(magnitude, phase), bins);
    x = activated(encoder / "dense_conv_1", 1, nn::conv(encoder / "dense_conv_1.0", x, {width_}));
    x = nn::conv(encoder / "dense_conv_2.0", dense_block(encoder, x),
                 {.channels = width_,
                  .kernel = {1, 3},
                  .stride = {1, 2},
                  .padding = ops::same_padding({1, 3})});
    x = activated(encoder / "dense_conv_2", 1, x);

    // The authors' layers take their first axis as the sequence, so each runs along the other's
    // axis.
    for (Index i = 0; i < blocks_; ++i) {
      x = x + transformer(net / "TSTransformer" / i / "time_transformer", x, 2);
      x = x + transformer(net / "TSTransformer" / i / "freq_transformer", x, 1);
    }

    const nn::Builder masks = net / "mask_decoder";
    const Value logits =
        to_bins(masks / "mask_conv.3", widened(masks / "mask_conv", dense_block(masks, x)));
    const Value slopes = masks.parameter("lsigmoid.slope", {bins, 1}, 0, 1);
    const Value masked = magnitude * (2 * ops::sigmoid(logits * ops::view(slopes, {1, 1, bins})));

    const nn::Builder phases = net / "phase_decoder";
    x = widened(phases / "phase_conv", dense_block(phases, x));
    const Value across = to_bins(phases / "phase_conv_r", x);
    const Value angle = ops::atan2(to_bins(phases / "phase_conv_i", x), across);

    const Value estimate = ops::polar(ops::power(masked, 1 / kExponent), angle);
    return ops::cut_time(ops::inverse_stft(estimate, frames_), noisy.length()) / gain;
  }

 private:
  static constexpr float kExponent = 0.3F;
  static constexpr Index kHeads = 4;

  /// Instance norm as the layer `place` of a sequence, and PReLU as the next.
  static Value activated(const nn::Builder& net, Index place, Value x) {
    return nn::prelu(net / (place + 1), nn::group_norm(net / place, x, {}), true);
  }

  Value dense_block(const nn::Builder& net, Value x) const {
    Value all = x;
    for (Index i = 0; i < 4; ++i) {
      const nn::Builder layer = net / "dense_block.dense_block" / i;
      const Index dilation = Index{1} << i;
      if (i > 0) all = ops::concat(x, all);
      x = activated(layer, 2,
                    nn::conv(layer / 1, all,
                             {.channels = width_,
                              .kernel = {2, 3},
                              .padding = {{dilation, 1}, {0, 1}},
                              .dilation = {dilation, 1}}));
    }
    return x;
  }

  Value transformer(const nn::Builder& net, Value x, Index axis) const {
    const ops::AttentionOptions attention{.heads = kHeads, .causal = false, .axis = axis};
    x = x + nn::multihead_attention(net / "attention", nn::layer_norm(net / "norm1", x, 1e-5),
                                    attention);
    const Value state = nn::gru(net / "ffn.gru", nn::layer_norm(net / "norm2", x, 1e-5),
                                {.hidden = 2 * width_, .bidirectional = true, .axis = axis});
    x = x + nn::linear(net / "ffn.linear", ops::leaky_relu(state), width_);
    return nn::layer_norm(net / "norm3", x, 1e-5);
  }

  /// A sub-pixel convolution, which doubles the positions.
  Value widened(const nn::Builder& net, Value x) const {
    x = nn::conv(net / "0.conv", x,
                 {.channels = 2 * width_, .kernel = {1, 3}, .padding = ops::same_padding({1, 3})});
    return activated(net, 1, ops::reshape(x, 2, {-1, width_}));
  }

  static Value to_bins(const nn::Builder& net, Value x) {
    return ops::reshape(nn::conv(net, x, {.channels = 1, .kernel = {1, 2}}), 2, {-1});
  }

  ops::FrameSizes frames_;
  Index width_;
  Index blocks_;
};

}  // namespace

std::unique_ptr<Architecture> make_mpsenet(const recipe::Table& table) {
  return std::make_unique<MpSeNet>(table);
}

}  // namespace tutti::models
