#include "data/audio/mixing/noise.h"

#include <complex>
#include <numbers>

#include "metrics/sdr.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

/// The mean power at one frequency, over Hann-windowed frames.
double decibels_at(const Samples& noise, double cycles_per_sample) {
  constexpr int kFrame = 256;
  std::array<std::complex<double>, kFrame> probe;
  for (int i = 0; i < kFrame; ++i) {
    probe[i] = std::polar(1 - std::cos(2 * std::numbers::pi * i / kFrame),
                          2 * std::numbers::pi * cycles_per_sample * i);
  }
  double power = 0;
  for (std::size_t start = 0; start + kFrame <= noise.size(); start += kFrame) {
    std::complex<double> bin;
    for (int i = 0; i < kFrame; ++i) bin += probe[i] * double{noise[start + i]};
    power += std::norm(bin);
  }
  return 10 * std::log10(power);
}

TEST(Noise, ColoursFallByTheirSlopes) {
  Random random(1, "test");
  for (const auto& [name, slope] :
       {std::pair{"builtin:white", 0}, {"builtin:pink", 3}, {"builtin:brown", 6}}) {
    const Samples noise = coloured_noise(colour_named(name), 300'000, 16000, random);
    EXPECT_NEAR((decibels_at(noise, 250.0 / 16000) - decibels_at(noise, 2000.0 / 16000)) / 3, slope,
                0.3)
        << name;
  }
}

TEST(Noise, MixingHitsTheRatio) {
  const Samples speech = sine(1000, 0.01);
  Channels mixture{speech};
  mix_in(mixture, {uniform_noise(1000, 1, 1e-5)}, 7);
  EXPECT_NEAR(snr(speech, mixture[0]).value(), 7, 1e-4);
}

TEST(Noise, SilenceOnEitherSideAddsNothing) {
  for (const Samples& speech : {Samples(100), sine(100, 0.01)}) {
    Channels mixture{speech};
    mix_in(mixture, {Samples(100)}, 5);
    EXPECT_EQ(mixture[0], speech);
  }
  Channels silence{Samples(100)};
  mix_in(silence, {uniform_noise(100, 1)}, 5);
  EXPECT_EQ(silence[0], Samples(100));
}

TEST(Noise, AShortFileIsLooped) {
  const ScratchFolder folder;
  const Clip clip(folder.write("n.wav", Samples{1, 2, 3}), 8000);
  const NoiseSource source{std::vector<NoiseFile>{{"n", clip}}};
  Random random(1, "test");
  const Samples noise = draw_noise({&source, 1}, 1, 10, 8000, random).channels[0];
  for (std::size_t i = 1; i < 10; ++i)
    EXPECT_EQ(noise[i], noise[i - 1] == 3 ? 1 : noise[i - 1] + 1);
}

}  // namespace
}  // namespace tutti::test
