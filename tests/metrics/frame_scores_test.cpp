#include "metrics/frame_scores.h"

#include <complex>
#include <numbers>

#include "support/samples.h"

namespace tutti::test {
namespace {

std::optional<double> segmental_snr(const Samples& reference, const Samples& estimate, Index rate) {
  SegmentalSnr score(rate);
  score.add(reference, estimate);
  return score.value();
}

std::optional<double> log_spectral_distance(const Samples& reference, const Samples& estimate,
                                            Index rate) {
  StrongestBin strongest(rate);
  strongest.add(reference);
  LogSpectralDistance score(strongest, rate);
  score.add(reference, estimate);
  return score.value();
}

Samples times(Samples samples, float factor) {
  for (float& sample : samples) sample *= factor;
  return samples;
}

TEST(FrameScores, SegmentalSnrIsAMeanOfBoundedFramesWithoutTheSilentOnes) {
  const Samples signal = uniform_noise(2400, 1);
  EXPECT_NEAR(segmental_snr(signal, times(signal, 0.9), 8000).value(), 20, 1e-4);
  EXPECT_EQ(segmental_snr(signal, signal, 8000), 35);
  EXPECT_EQ(segmental_snr(signal, times(signal, 100), 8000), -10);

  // A perfect loud burst and a lost faint one count alike.
  Samples bursts(7200);
  std::ranges::copy(signal, bursts.begin() + 600);
  const Samples estimate = bursts;
  std::ranges::copy(times(signal, 1e-3), bursts.begin() + 4200);
  EXPECT_NEAR(segmental_snr(bursts, estimate, 8000).value(), 17.5, 1e-9);
}

TEST(FrameScores, LogSpectralDistanceFollowsADirectDft) {
  // At 1500 Hz a frame has 48 samples, and the FFT 64.
  const Samples reference = uniform_noise(100, 1);
  const Samples estimate = uniform_noise(100, 2, 0.3);
  const auto level = [](const Samples& signal, int first, int bin) {
    std::complex<double> sum;
    for (int i = 0; i < 48; ++i) {
      const double window = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * (i + 1) / 49);
      sum += window * signal[first + i] * std::polar(1.0, -2 * std::numbers::pi * bin * i / 64);
    }
    return 20 * std::log10(std::abs(sum));
  };
  double wanted = 0;
  for (const int first : {0, 24, 48}) {
    double squares = 0;
    for (int bin = 0; bin <= 32; ++bin) {
      squares += std::pow(level(reference, first, bin) - level(estimate, first, bin), 2);
    }
    wanted += std::sqrt(squares / 33) / 3;
  }
  EXPECT_NEAR(log_spectral_distance(reference, estimate, 1500).value(), wanted, 1e-3);
}

TEST(FrameScores, ExtremesAreUndefinedOrBoundedButANaNShows) {
  const Samples signal = uniform_noise(1000, 1);
  for (const auto score : {segmental_snr, log_spectral_distance}) {
    EXPECT_FALSE(score(Samples(1000), signal, 8000));
    EXPECT_FALSE(score(signal, signal, 48000));
    EXPECT_TRUE(std::isnan(score(signal, Samples(1000, NAN), 8000).value()));
  }
  EXPECT_EQ(log_spectral_distance(signal, signal, 8000), 0);
  EXPECT_NEAR(log_spectral_distance(signal, Samples(1000), 8000).value(), 70, 10);
}

}  // namespace
}  // namespace tutti::test
