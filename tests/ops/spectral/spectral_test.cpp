#include <complex>
#include <limits>
#include <numbers>

#include "ops/shape/crop.h"
#include "ops/spectral/spectrum.h"
#include "ops/spectral/stft.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(SpectralOps);

// Even and odd sizes, hops that do not divide them, and the smallest.
constexpr auto kFramings = std::to_array<FrameSizes>({{16, 8}, {12, 5}, {15, 4}, {2, 1}, {3, 1}});

/// One bin of one frame, from the definition. `x` is one channel.
std::complex<double> direct_bin(const Samples& x, FrameSizes sizes, Index frame, Index bin) {
  std::complex<double> sum;
  for (Index i = 0; i < sizes.fft_size; ++i) {
    const Index t = (frame + 1) * sizes.hop - sizes.fft_size + i;
    if (t < 0 || t >= std::ssize(x)) continue;
    const double angle =
        2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(sizes.fft_size);
    sum += x[t] * std::sqrt(0.5 - 0.5 * std::cos(angle)) *
           std::polar(1.0, -angle * static_cast<double>(bin));
  }
  return sum;
}

TEST_P(SpectralOps, StftIsTheWindowedDftOfCausalFrames) {
  constexpr Index kTime = 21;
  const std::array sides{uniform_noise(kTime, 1), uniform_noise(kTime, 2)};
  Samples stereo(2 * kTime);
  for (Index i = 0; i < 2 * kTime; ++i) stereo[i] = sides[i % 2][i / 2];
  for (const FrameSizes sizes : kFramings) {
    Samples wanted;
    const Index plane = 2 * sizes.bins();
    for (Index frame = 0; (frame + 1) * sizes.hop - sizes.fft_size < kTime; ++frame) {
      wanted.resize((frame + 1) * 2 * plane);
      for (Index i = 0; i < plane; ++i) {
        const auto value = direct_bin(sides[i / sizes.bins()], sizes, frame, i % sizes.bins());
        wanted[2 * frame * plane + i] = static_cast<float>(value.real());
        wanted[(2 * frame + 1) * plane + i] = static_cast<float>(value.imag());
      }
    }
    const auto build = [&](const auto& in) { return stft(in[0], sizes); };
    EXPECT_TRUE(all_near(run_op(device(), {{{1, kTime, 2}}, build, {stereo}}), wanted, 1e-5))
        << sizes.fft_size;
  }
}

void expect_round_trip(Device& device, FrameSizes sizes, const Shape& shape) {
  const OpCase op{{shape}, [&](const auto& in) {
                    return resize_time(inverse_stft(stft(in[0], sizes), sizes), shape[1]);
                  }};
  EXPECT_TRUE(all_near(run_op(device, op), op.values()[0], 2e-6))
      << sizes.fft_size << " on " << to_text(shape);
}

TEST_P(SpectralOps, InverseStftRestoresAnyLength) {
  for (const FrameSizes sizes : kFramings) {
    for (const Index time : {1, 2, 8, 9, 40}) expect_round_trip(device(), sizes, {2, time, 3});
  }
  // The CPU's tiles end inside an example here, and between the channels of a frame.
  expect_round_trip(device(), {512, 256}, {2, 1500, 3});
}

TEST_P(SpectralOps, StftGradients) {
  for (const FrameSizes sizes : kFramings) {
    SCOPED_TRACE(sizes.fft_size);
    check_gradients(device(), {{{2, 19, 2}}, [&](const auto& in) { return stft(in[0], sizes); }});
    check_gradients(device(), {{{2, 6, 4 * sizes.bins()}},
                               [&](const auto& in) { return inverse_stft(in[0], sizes); }});
  }
}

TEST_P(SpectralOps, MagnitudesAreCompressedAndLetANanThrough) {
  const auto root = [](const auto& in) { return magnitudes(in[0], 0.5F); };
  EXPECT_TRUE(all_near(run_op(device(), {{{1, 6}}, root, {{0, 2.4F, 0, -9, 3.2F, 0}}}),
                       Samples{3, 2, 1e-3F}, 1e-6));
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(std::isnan(run_op(device(), {{{1, 2}}, root, {{1, nan}}})[0]));
  // Differences need a distance from the cusp at zero.
  Samples values = uniform_noise(60, 1);
  for (float& value : values) value += std::copysign(0.5F, value);
  // Right on it, both they and the gradient are zero.
  values[0] = values[5] = 0;
  check_gradients(device(), {{{2, 3, 10}}, root, {values}});
}

TEST_P(SpectralOps, MaskScalesBothParts) {
  const auto build = [](const auto& in) { return apply_mask(in[0], in[1]); };
  EXPECT_EQ(run_op(device(), {{{1, 4}, {1, 2}}, build, {{1, 2, 3, 4}, {10, -1}}}),
            (Samples{10, -2, 30, -4}));
  check_gradients(device(), {{{2, 3, 22}, {2, 3, 11}}, build});
}

}  // namespace
}  // namespace tutti::test
