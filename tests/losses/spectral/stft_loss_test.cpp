#include <fmt/format.h>

#include <cmath>

#include "support/direct_stft.h"
#include "support/run_loss.h"
#include "support/strict_device.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(Losses);

constexpr const char* kDefaultLoss = "[loss.l1]\n[loss.stft]";

std::string recipe_of(const DirectStft& stft) {
  std::array<std::string, 3> lists;
  for (const auto& resolution : stft.resolutions) {
    for (std::size_t i = 0; i < 3; ++i) lists[i] += fmt::format("{},", resolution[i]);
  }
  return fmt::format(
      "[loss.stft]\nfft_sizes = [{}]\nhop_sizes = [{}]\nwin_lengths = [{}]\nframing = '{}'\n"
      "scope = '{}'\nreference_floor = {}\nconvergence = 2\nlog_magnitude = 0.5",
      lists[0], lists[1], lists[2], stft.tensorflow ? "tensorflow" : "torch",
      stft.per_example ? "example" : "batch", stft.reference_floor);
}

void check_against_definition(Device& device, const DirectStft& stft, Index time) {
  SCOPED_TRACE(recipe_of(stft));
  const Samples estimate = uniform_noise(2 * time, 1);
  Samples reference = uniform_noise(2 * time, 2);
  // One quiet example tells the scopes apart, and falls below the floor.
  for (Index t = 0; t < time; ++t) reference[t] *= 0.1F;
  const auto batch = [&](const Samples& x) {
    return DirectStft::Batch{{x.begin(), x.begin() + time}, {x.begin() + time, x.end()}};
  };
  const LossOutcome got = run_loss(device, recipe_of(stft), estimate, reference, {2});
  const auto wanted = stft(batch(estimate), batch(reference));
  EXPECT_NEAR(got.terms[0], wanted[0], 1e-5);
  EXPECT_NEAR(got.terms[1], wanted[1], 1e-5);

  double norm = 0;
  for (const double value : got.gradient) norm = std::hypot(norm, value);
  for (std::uint64_t seed = 3; seed < 6; ++seed) {
    const Samples direction = uniform_noise(2 * time, seed);
    const auto loss_at = [&](double step) {
      DirectStft::Batch moved = batch(estimate);
      for (Index i = 0; i < 2 * time; ++i) moved[i / time][i % time] += step * direction[i];
      const auto terms = stft(moved, batch(reference));
      return 2 * terms[0] + 0.5 * terms[1];
    };
    double slope = 0;
    for (Index i = 0; i < 2 * time; ++i) slope += double{got.gradient[i]} * direction[i];
    EXPECT_NEAR(slope, (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7, 1e-3 * norm);
  }
}

TEST(StftLoss, InOneSweepItKeepsWithinItsMemory) {
  StrictDevice device(false);
  device.enter();
  for (const bool tensorflow : {false, true}) {
    check_against_definition(device, {{{64, 16, 41}, {45, 3, 45}, {26, 30, 9}}, tensorflow}, 301);
  }
}

TEST_P(Losses, StftMatchesItsDefinitionInEveryFramingAndScope) {
  for (unsigned form = 0; form < 8; ++form) {
    // Even, odd and prime sizes; odd and full windows; a hop longer than its window.
    check_against_definition(device(),
                             {.resolutions = {{64, 16, 41}, {45, 11, 30}, {17, 23, 17}},
                              .tensorflow = (form & 1U) != 0,
                              .per_example = (form & 2U) != 0,
                              .reference_floor = (form & 4U) != 0 ? 0.5 : 0},
                             101);
  }
}

TEST_P(Losses, StftMatchesItsDefinitionAcrossTilesAndAtTheShortestLength) {
  check_against_definition(device(), {.resolutions = {{320, 50, 120}}}, 2300);
  check_against_definition(device(), {.resolutions = {{64, 16, 64}}}, 33);
}

TEST_P(Losses, AShortSignalIsScoredAsIfPaddedWithZeros) {
  Samples estimate = uniform_noise(300, 1);
  Samples reference = uniform_noise(300, 2);
  const LossOutcome brief = run_loss(device(), "[loss.stft]", estimate, reference);
  estimate.resize(1025);
  reference.resize(1025);
  EXPECT_EQ(brief.terms, run_loss(device(), "[loss.stft]", estimate, reference).terms);
}

TEST_P(Losses, L1IsTheMeanDistanceWithASignForItsGradient) {
  const LossOutcome got =
      run_loss(device(), "[loss.l1]\nweight = 2", {1, 2, 3, 4}, {2, 2, 0, 4.5}, {2});
  EXPECT_EQ(got.terms, std::vector{4.5 / 4});
  EXPECT_EQ(got.gradient, (Samples{-0.5, 0, 0.5, -0.5}));
  EXPECT_NEAR(run_loss(device(), "[loss.l1]", Samples(5000, 0.25), Samples(5000, 1), {2}).terms[0],
              0.75, 1e-12);
}

TEST_P(Losses, IdenticalSignalsGiveExactlyZero) {
  for (const double amplitude : {0.0, 1e-6, 1.0, 1e4}) {
    const Samples signal = uniform_noise(1100, 1, amplitude);
    const LossOutcome got = run_loss(device(), kDefaultLoss, signal, signal);
    EXPECT_EQ(got.terms, std::vector<double>(3));
    EXPECT_EQ(got.gradient, Samples(1100));
  }
}

TEST_P(Losses, StayFiniteFromSilenceToHugeAmplitudes) {
  for (const double estimate : {0.0, 1e-6, 1.0, 1e4}) {
    for (const double reference : {0.0, 1e-6, 1e-3, 1e4}) {
      const LossOutcome got = run_loss(device(), kDefaultLoss, uniform_noise(1100, 1, estimate),
                                       sine(1100, 0.125, reference));
      EXPECT_TRUE(std::isfinite(got.terms[0] + got.terms[1] + got.terms[2]) &&
                  all_finite(got.gradient))
          << estimate << " against " << reference;
    }
  }
}

TEST_P(Losses, ASilentEstimateGetsNoStftGradient) {
  EXPECT_EQ(run_loss(device(), "[loss.stft]", Samples(1100), uniform_noise(1100, 1)).gradient,
            Samples(1100));
}

TEST_P(Losses, TheFloorDoesNotHideANaN) {
  Samples estimate(1100);
  estimate[500] = NAN;
  const LossOutcome got = run_loss(device(), "[loss.stft]", estimate, uniform_noise(1100, 1));
  EXPECT_TRUE(std::isnan(got.terms[0]) && std::isnan(got.terms[1]) &&
              std::isnan(got.gradient[500]));
}

}  // namespace
}  // namespace tutti::test
