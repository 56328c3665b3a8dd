#include "sound/fir_resampler.h"

#include "core/random.h"
#include "data/audio/resample.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

struct FirRates {
  Index from;
  Index to;
};
constexpr auto kFirRates = std::to_array<FirRates>({{48000, 16000},
                                                    {16000, 44100},
                                                    {44100, 16000},
                                                    {8000, 16000},
                                                    {11027, 8000},
                                                    {8000, 11027},
                                                    {8000, 8000}});

/// Also gives the most seconds by which the output trailed.
std::pair<Samples, double> filtered_in_pieces(const Samples& signal, FirRates rates, Index most) {
  FirResampler resampler(1, rates.from, rates.to);
  Random random(most, "pieces");
  Channels result(1);
  double lag = 0;
  for (Index done = 0; done < std::ssize(signal);) {
    const Index count = std::min(random.below(most + 1), std::ssize(signal) - done);
    resampler.push({Samples(signal.begin() + done, signal.begin() + done + count)}, result);
    done += count;
    lag = std::max(lag, 1.0 * done / rates.from - 1.0 * frames_in(result) / rates.to);
  }
  resampler.finish(resampled_length(std::ssize(signal), rates.from, rates.to), result);
  return {result[0], lag};
}

std::span<const float> without_ends(const Samples& x) {
  return std::span(x).subspan(x.size() / 4, x.size() / 2);
}

TEST(FirResampler, KeepsTheBandAndStopsWhatLiesAbove) {
  for (const FirRates rates : kFirRates) {
    const auto top = static_cast<double>(std::min(rates.from, rates.to)) / 2;
    for (const double share : {0.01, 0.5, 0.91, 1.001, 1.3}) {
      if (share > 1 && rates.from <= rates.to) continue;
      const Samples x = sine(rates.from / 10, share * top / rates.from, 1);
      const Samples y = filtered_in_pieces(x, rates, 3000).first;
      const Samples wanted = sine(std::ssize(y), share * top / rates.to, share < 1 ? 1 : 0);
      EXPECT_TRUE(all_near(without_ends(y), without_ends(wanted), 3e-6))
          << rates.from << " " << share;
    }
  }
}

TEST(FirResampler, IsCloseToTheFilterThatTrainingDataGoesThrough) {
  for (const FirRates rates : kFirRates) {
    const Samples x = uniform_noise(4000, 1);
    const Samples y = filtered_in_pieces(x, rates, 3000).first;
    const Samples wanted = resample(x, rates.from, rates.to, std::ssize(y));
    EXPECT_TRUE(all_near(without_ends(y), without_ends(wanted), 0.01)) << rates.from;
  }
}

TEST(FirResampler, TrailsByWhatItSaysWhateverThePieces) {
  for (const FirRates rates : kFirRates) {
    for (const Index length : {1, 50, 2001}) {
      const Samples signal = uniform_noise(length, 1);
      const auto [result, lag] = filtered_in_pieces(signal, rates, 1);
      EXPECT_EQ(std::ssize(result), resampled_length(length, rates.from, rates.to));
      EXPECT_EQ(result, filtered_in_pieces(signal, rates, 3000).first);
      const double latency = FirResampler(1, rates.from, rates.to).latency();
      EXPECT_LE(lag, latency + 1e-12);
      EXPECT_GE(lag, length > 1000 ? latency - 1.0 / 8000 : 0);
      EXPECT_LT(latency, 0.014);
    }
  }
}

}  // namespace
}  // namespace tutti::test
