#include "losses/waveform/piecewise_loss.h"

#include "recipe/recipe.h"
#include "support/run_loss.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(LossInPieces);

TEST_P(LossInPieces, GivesTheTermsAndGradientOfTheWhole) {
  const std::string recipe = R"(
    [loss]
    l1 = {}
    huber = { delta = 0.1 }
    si_sdr = { weight = 0.01 }
    snr = { weight = 0.01 }
    phase = { fft_size = 32, hop_size = 7, weight = 0.01 }
    stft = { fft_sizes = [64, 33], hop_sizes = [7, 40], win_lengths = [40, 33] }
    [loss.other]
    type = "stft"
    fft_sizes = [256]
    hop_sizes = [30]
    win_lengths = [51]
    framing = "tensorflow"
    scope = "example"
    sum_difference = true
    compressed_complex = 1
  )";
  const LossSet losses(parse_recipe(recipe, "r").table("loss"));
  Evaluator evaluator(device());
  // The second loss's margin is longer than a piece; the last signal is shorter than its padding.
  for (const Index length : {601, 150, 90}) {
    const Samples estimate = uniform_noise(2 * length, 1);
    Samples reference = uniform_noise(2 * length, 2);
    for (Index i = 0; i < length; ++i) reference[i] = 0.3F * estimate[i] + 0.1F;
    const LossOutcome whole = run_loss(device(), recipe, estimate, reference, {.channels = 2});

    PiecewiseLoss pieces(losses, {length, 2, 8000, 100}, evaluator);
    const auto run = [&](const Samples& signal, Index first) {
      return std::span(signal).subspan(first, std::min<Index>(340, 2 * length - first));
    };
    for (Index i = 0; i < 2 * length; i += 340) pieces.add(run(estimate, i), run(reference, i));
    ASSERT_EQ(pieces.terms().size(), whole.terms.size());
    for (std::size_t i = 0; i < whole.terms.size(); ++i) {
      EXPECT_NEAR(pieces.terms()[i], whole.terms[i], 1e-6) << length << ", term " << i;
    }
    Samples gradient;
    for (Index i = 0; i < 2 * length; i += 340) {
      std::ranges::copy(pieces.differentiate(run(estimate, i), run(reference, i)),
                        std::back_inserter(gradient));
    }
    EXPECT_TRUE(all_near(gradient, whole.gradient, 1e-5 * std::ranges::max(whole.gradient)));
  }
}

}  // namespace
}  // namespace tutti::test
