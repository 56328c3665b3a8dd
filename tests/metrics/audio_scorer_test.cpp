#include "metrics/audio_scorer.h"

#include "core/random.h"
#include "data/audio/track.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

Metrics scored_in_pieces(const Samples& reference, const Samples& estimate, Index rate) {
  const auto pieces = [&](std::uint64_t seed, const auto& take) {
    Random random(seed, "pieces");
    Channels rest{reference, estimate};
    while (frames_in(rest) > 0)
      take(take_frames(rest, std::min(random.below(700), frames_in(rest))));
  };
  ReferencePeaks peaks(1, rate, std::ssize(reference));
  pieces(1, [&](const Channels& both) { peaks.add({&both[0], 1}); });
  AudioScorer scorer(peaks);
  pieces(2, [&](const Channels& both) { scorer.add({&both[0], 1}, {&both[1], 1}); });
  return scorer.means({0, 1});
}

TEST(AudioScorer, PiecesOfAnySizeGiveTheScoresOfTheWhole) {
  for (const Index rate : {1000, 8000, 10000, 44100}) {
    // A pause, a faint stretch that only the loud end turns into a pause, and a drifting offset.
    Samples reference = uniform_noise(2 * rate + 3, 1);
    Samples estimate = uniform_noise(2 * rate + 3, 2, 0.01);
    for (Index t = 0; t < std::ssize(reference); ++t) {
      reference[t] *= t < rate / 4 ? 0 : (t < rate / 2 ? 1e-3F : 1);
      estimate[t] += (t < rate ? 0.5F : 0.8F) * reference[t] + 0.1F * static_cast<float>(t) / rate;
    }
    const Metrics whole = audio_scores({&reference, 1}, {&estimate, 1}, rate);
    for (const auto& [name, value] : scored_in_pieces(reference, estimate, rate)) {
      EXPECT_NEAR(value.value(), value_of(whole, name).value(), 1e-11) << name << " at " << rate;
    }
  }
}

TEST(AudioScorer, ANearlyPerfectEstimateKeepsItsSiSdrAcrossPieces) {
  // The error is orthogonal to the reference, and 2^-23 of it.
  Samples reference(8000);
  Samples estimate(8000);
  for (Index t = 0; t < 8000; ++t) {
    reference[t] = t % 2 == 0 ? 1 : -1;
    estimate[t] = reference[t] + (t % 4 < 2 ? 0x1p-23F : -0x1p-23F);
  }
  EXPECT_NEAR(value_of(scored_in_pieces(reference, estimate, 8000), "si_sdr").value(),
              23 * 20 * std::log10(2), 1e-6);
}

}  // namespace
}  // namespace tutti::test
