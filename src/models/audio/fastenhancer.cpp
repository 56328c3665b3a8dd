#include "models/audio/fastenhancer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/audio/filterbank.h"
#include "models/audio/spectral_keys.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/spectrum.h"

namespace tutti::models {
namespace {

class FastEnhancer final : public Architecture {
 public:
  explicit FastEnhancer(const recipe::Table& table)
      : size_(*std::ranges::find(kSizes, table.choice("size", "b", {"t", "b", "s", "m"}),
                                 &Size::name)),
        frames_(read_frame_sizes(table, {512, size_.hop, {}})),
        bands_(table.integer("bands", size_.bands, {2, 1024})) {
    table.has("folded");
    if (frames_.fft_size % 8 != 0) table.fail("fft_size", "must be a multiple of 8");
    if (bands_ > positions())
      table.fail(fmt::format("has {} bands, but fft_size allows at most {}", bands_, positions()));
  }

  void suit_weights(const recipe::Table& table, const std::vector<std::string>& names) override {
    const auto plain = [](const std::string& name) { return name.ends_with("attn.qkv.weight"); };
    folded_ = table.flag("folded", std::ranges::any_of(names, plain));
  }

  Value build(const nn::Builder& net, Value noisy, Index /*outputs*/) const override {
    expect_one_channel(noisy);
    const Index width = size_.channels;
    Value spectrum = ops::crop(ops::reshape(ops::stft(noisy, frames_), -1, {2, -1}), -1, 0, 1);
    spectrum = ops::reshape(spectrum, -2, {-1});
    const Value magnitudes = ops::at_least(ops::magnitudes(spectrum, 1, 1e-20F), 1e-5);
    spectrum = ops::apply_mask(spectrum, ops::power(magnitudes, kExponent - 1));

    // Its first convolution, of kernel 8 and stride 4, is stored as one over runs of four bins.
    Value x = ops::pad(ops::with_frequency_axis(spectrum, frames_.bins() - 1), 2, 2, 2);
    std::vector skips{ops::silu(conv(net / "enc_pre", 0, ops::reshape(x, 2, {-1, 8}), width, 2))};
    for (Index i = 0; i < size_.levels; ++i)
      skips.push_back(ops::silu(conv(net / "encoder" / i, 0, skips.back(), width, 3)));

    x = ops::matmul(skips.back(), to_bands(net / "rf_pre.0"), 2);
    x = conv(net / "rf_pre", 1, x, size_.block_channels, 1);
    for (Index i = 0; i < size_.blocks; ++i) x = rnnformer(net / "rf_block" / i, x, i == 0);
    x = conv(net / "rf_post", 1, ops::matmul(x, from_bands(net / "rf_post.0"), 2), width, 1);

    const Index after_first = folded_ ? 2 : 3;
    for (Index i = 0; i < size_.levels; ++i) {
      x = ops::silu(
          conv(net / "decoder" / i, 0, ops::concat(x, skips[size_.levels - i]), width, 1));
      x = ops::silu(conv(net / "decoder" / i, after_first, x, width, 3));
    }
    x = ops::silu(conv(net / "dec_post", 0, ops::concat(x, skips[0]), width, 1));
    const Value mask = nn::conv_transpose(net / "dec_post" / after_first, x,
                                          {.channels = 2,
                                           .kernel = 8,
                                           .stride = 4,
                                           .padding = 2,
                                           .unit_norm = !folded_,
                                           .per_frame = true});

    spectrum = ops::compress(ops::complex_multiply(spectrum, ops::without_frequency_axis(mask)),
                             1 / kExponent);
    spectrum = ops::reshape(ops::pad(ops::reshape(spectrum, -1, {2, -1}), -1, 0, 1), -2, {-1});
    return ops::cut_time(ops::inverse_stft(spectrum, frames_), noisy.length());
  }

 private:
  struct Size {
    std::string_view name;
    Index channels, levels, blocks, block_channels, bands, hop;
  };
  static constexpr std::array<Size, 4> kSizes{{{"t", 24, 2, 2, 20, 16, 256},
                                               {"b", 48, 2, 3, 36, 24, 256},
                                               {"s", 64, 3, 3, 48, 36, 256},
                                               {"m", 96, 3, 4, 72, 48, 160}}};
  static constexpr float kExponent = 0.3F;
  static constexpr Index kHeads = 4;

  Index positions() const { return frames_.fft_size / 8; }

  Value to_bands(const nn::Builder& net) const {
    return net.fixed("weight", bands_, positions(),
                     [rows = even_bands(bands_, positions())](Index band, Index place) {
                       return rows[band][place];
                     });
  }

  /// The transpose, again with rows that sum to 1.
  Value from_bands(const nn::Builder& net) const {
    return net.fixed("weight", positions(), bands_,
                     [rows = even_bands(bands_, positions())](Index place, Index band) {
                       double sum = 0;
                       for (const std::vector<double>& row : rows) sum += row[place];
                       return rows[band][place] / sum;
                     });
  }

  Value norm(const nn::Builder& net, Value x) const {
    return folded_ ? x : nn::batch_norm(net, x, {0.1, 1e-5});
  }

  /// The layer `place` of a sequence, and its norm, which is the next.
  Value conv(const nn::Builder& net, Index place, Value x, Index channels, Index kernel) const {
    const nn::ConvOptions options{.channels = channels,
                                  .kernel = kernel,
                                  .padding = (kernel - 1) / 2,
                                  .bias = folded_,
                                  .per_frame = true};
    return norm(net / (place + 1), nn::conv(net / place, x, options));
  }

  Value rnnformer(const nn::Builder& net, Value x, bool first) const {
    const Index width = size_.block_channels;
    Value h = nn::gru(net / "rnn", x, {.hidden = width, .weight_norm = !folded_});
    x = x + norm(net / "rnn_post_norm", nn::linear(net / "rnn_fc", h, width, folded_));
    if (first) x = x + ops::view(position_table(net), {1, 1, bands_, width});
    // Each head has its queries, keys and values together.
    const Value qkv =
        ops::view(nn::linear_weight(net / "attn.qkv", 3 * width, width, !folded_), {kHeads, 3, -1});
    const auto project = [&](Index part) {
      return ops::matmul(x, ops::view(ops::slice(qkv, 1, {part, 1}), {width, width}));
    };
    const std::array parts{project(0), project(1), project(2)};
    h = ops::attend(parts[0], parts[1], parts[2], {.heads = kHeads, .causal = false, .axis = 2});
    return x + norm(net / "attn_post_norm", nn::linear(net / "attn_fc", h, width, folded_));
  }

  /// It starts as sines and then cosines of the position, at rising frequencies.
  Value position_table(const nn::Builder& net) const {
    const auto start = [half = size_.block_channels / 2,
                        bands = static_cast<double>(bands_)](Index i) {
      const Index position = i / (2 * half) + 1;
      const double rise = static_cast<double>(i % half) / static_cast<double>(half - 1);
      const double angle =
          std::numbers::pi * static_cast<double>(position) / bands * std::pow(bands - 1, rise);
      return i % (2 * half) < half ? std::sin(angle) : std::cos(angle);
    };
    return net.parameter({.name = "pe", .shape = {bands_, size_.block_channels}, .start = start});
  }

  Size size_;
  ops::FrameSizes frames_;
  Index bands_;
  bool folded_ = false;
};

}  // namespace

std::unique_ptr<Architecture> make_fastenhancer(const recipe::Table& table) {
  return std::make_unique<FastEnhancer>(table);
}

}  // namespace tutti::models
