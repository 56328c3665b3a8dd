#include "models/audio/gtcrn.h"

#include "models/audio/filterbank.h"
#include "models/audio/spectral_keys.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

class Gtcrn final : public Architecture {
 public:
  explicit Gtcrn(const recipe::Table& table)
      : frames_(read_frame_sizes(table)),
        kept_bins_(table.integer("kept_bins", 65, kChannels)),
        bands_(table.integer("bands", 64, {2, 1024})) {
    if (kept_bins_ + bands_ > frames_.bins()) {
      table.fail(fmt::format("has {} kept_bins and {} bands, but fft_size gives only {} bins",
                             kept_bins_, bands_, frames_.bins()));
    }
    if ((kept_bins_ + bands_) % 4 != 1)
      table.fail("needs kept_bins + bands to be 1 more than a multiple of 4, for its two strides");
  }

  Value build(const nn::Builder& net, Value noisy, Index /*outputs*/) const override {
    expect_one_channel(noisy);
    const auto centres = erb_centres(bands_, kept_bins_, frames_.fft_size, net.sample_rate());
    const auto band = [centres, first = kept_bins_](Index b, Index bin) {
      return triangle(centres, b, first + bin);
    };
    const Index high_bins = frames_.bins() - kept_bins_;
    const Value merge = net.fixed("erb.erb_fc.weight", bands_, high_bins, band);
    const Value split = net.fixed("erb.ierb_fc.weight", high_bins, bands_,
                                  [=](Index bin, Index b) { return band(b, bin); });

    const Value spectrum = ops::stft(noisy, frames_);
    Value x = ops::reshape(ops::concat(ops::magnitudes(spectrum, 1), spectrum), -1, {3, -1});
    x = ops::unfold(ops::move_axis(map_high_bins(x, merge), -2, -1), 3);

    const nn::Builder encoder = net / "encoder.en_convs";
    Values skips{prelu(encoder / 0, strided(encoder / 0, x, Side::Encoder, kWidth, 1))};
    skips.push_back(
        prelu(encoder / 1, strided(encoder / 1, skips.back(), Side::Encoder, kWidth, 2)));
    for (Index i = 0; i < 3; ++i)
      skips.push_back(gated(encoder / (2 + i), skips.back(), Side::Encoder, kDilations[i]));

    x = dual_path(net / "dpgrnn2", dual_path(net / "dpgrnn1", skips.back()));

    const nn::Builder decoder = net / "decoder.de_convs";
    for (Index i = 0; i < 3; ++i)
      x = gated(decoder / i, x + skips[4 - i], Side::Decoder, kDilations[2 - i]);
    x = prelu(decoder / 3, strided(decoder / 3, x + skips[1], Side::Decoder, kWidth, 2));
    x = ops::tanh(strided(decoder / 4, x + skips[0], Side::Decoder, 2, 1));

    const Value mask = ops::reshape(map_high_bins(ops::move_axis(x, -1, -2), split), -2, {-1});
    return ops::cut_time(ops::inverse_stft(ops::complex_multiply(spectrum, mask), frames_),
                         noisy.length());
  }

 private:
  using Values = std::vector<Value>;
  enum class Side { Encoder, Decoder };
  static constexpr Index kWidth = 16;
  static constexpr Index kHalf = kWidth / 2;
  static constexpr std::array<Index, 3> kDilations{1, 2, 5};

  /// Frequency is the last axis here.
  Value map_high_bins(Value x, Value matrix) const {
    const Value high = ops::matmul(ops::crop(x, -1, kept_bins_, 0), matrix);
    return ops::concat(ops::slice(x, -1, {0, kept_bins_}), high);
  }

  static Value normed(const nn::Builder& conv, const nn::Builder& norm, Value x, Side side,
                      const nn::ConvOptions& options) {
    return nn::batch_norm(
        norm,
        side == Side::Encoder ? nn::conv(conv, x, options) : nn::conv_transpose(conv, x, options),
        {0.1, 1e-5});
  }

  static Value prelu(const nn::Builder& net, Value x) { return nn::prelu(net / "act", x, false); }

  static Value strided(const nn::Builder& net, Value x, Side side, Index channels, Index groups) {
    return normed(net / "conv", net / "bn", x, side,
                  {.channels = channels,
                   .kernel = {1, 5},
                   .stride = {1, 2},
                   .padding = ops::same_padding({1, 5}),
                   .groups = groups});
  }

  static Value gated(const nn::Builder& net, Value x, Side side, Index dilation) {
    const ops::Sizes past{2 * dilation, 1};
    const ops::Sizes none{0, 1};
    const nn::ConvOptions depthwise{
        .channels = kWidth,
        .kernel = 3,
        .padding = side == Side::Encoder ? ops::Padding(past, none) : ops::Padding(none, past),
        .dilation = {dilation, 1},
        .groups = kWidth};
    Value h = ops::unfold(ops::slice(x, -1, {0, kHalf}), 3);
    h = normed(net / "point_conv1", net / "point_bn1", h, side, {kWidth});
    h = nn::prelu(net / "point_act", h, false);
    h = normed(net / "depth_conv", net / "depth_bn", h, side, depthwise);
    h = nn::prelu(net / "depth_act", h, false);
    h = normed(net / "point_conv2", net / "point_bn2", h, side, {kHalf});
    const Value state = nn::gru(net / "tra.att_gru", ops::mean(ops::square(h), {2}), {kWidth});
    h = h * ops::sigmoid(nn::linear(net / "tra.att_fc", state, kHalf));
    return ops::interleave(h, ops::slice(x, -1, {kHalf, kHalf}));
  }

  static Value path(const nn::Builder& net, const std::string& name, Value x,
                    const nn::RecurrentOptions& options) {
    const nn::Builder rnn = net / (name + "_rnn");
    const Value first = nn::gru(rnn / "rnn1", ops::slice(x, -1, {0, kHalf}), options);
    const Value second = nn::gru(rnn / "rnn2", ops::slice(x, -1, {kHalf, kHalf}), options);
    const Value mixed = nn::linear(net / (name + "_fc"), ops::concat(first, second), kWidth);
    return x + nn::layer_norm(net / (name + "_ln"), mixed, 1e-8, {2, 3});
  }

  static Value dual_path(const nn::Builder& net, Value x) {
    x = path(net, "intra", x, {.hidden = kHalf / 2, .bidirectional = true, .axis = 2});
    return path(net, "inter", x, {.hidden = kHalf, .axis = 1});
  }

  ops::FrameSizes frames_;
  Index kept_bins_;
  Index bands_;
};

}  // namespace

std::unique_ptr<Architecture> make_gtcrn(const recipe::Table& table) {
  return std::make_unique<Gtcrn>(table);
}

}  // namespace tutti::models
