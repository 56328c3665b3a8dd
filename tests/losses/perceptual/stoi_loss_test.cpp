#include <numeric>

#include "losses/perceptual/stoi.h"
#include "support/op_check.h"
#include "support/run_loss.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(StoiLossOps);

LossOutcome stoi_loss_of(Device& device, const Samples& estimate, const Samples& reference,
                         Index rate = 8000) {
  return run_loss(device, "[loss.stoi]", estimate, reference, {.sample_rate = rate});
}

TEST_P(StoiLossOps, IsCloseToOneLessPystoisScore) {
  // From pystoi 0.4.1, which resamples, and frames the speech anew once the pauses are cut out.
  for (const auto& [rate, stoi] :
       std::map<Index, double>{{8000, 0.928897}, {16000, 0.927039}, {44100, 0.923381}}) {
    const auto [clean, noisy] = swelling_noise(rate);
    EXPECT_NEAR(stoi_loss_of(device(), noisy, clean, rate).terms[0], 1 - stoi, 0.01) << rate;
  }
}

TEST_P(StoiLossOps, CorrelationsHaveTheirGradientAlsoWhereTheyClip) {
  constexpr Index kFrames = 37;
  Samples reference = uniform_noise(2 * kFrames * 3, 1, 0.5);
  for (Index i = 0; float& x : reference) x = ++i % 11 == 0 ? 0.01F : x + 1;
  Samples estimate = uniform_noise(2 * kFrames * 3, 2, 0.5);
  for (float& x : estimate) x += 1;
  Samples power(2 * kFrames, 1);
  power[5] = power[20] = power[kFrames] = 1e-5F;
  const auto build = [&](const std::vector<Value>& in) {
    Graph& graph = in[0].graph();
    return segment_correlations(in[0], graph.constant(reference, in[0].shape()),
                                graph.constant(power, {2, kFrames, 1}));
  };
  const OpCase op{{{2, kFrames, 3}}, build, {estimate}};
  // In each band, 35 loud frames give 6 runs of 30, and 36 give 7.
  EXPECT_EQ(std::ranges::count(run_op(device(), op), 1.0F), 3 * (6 + 7));
  check_gradients(device(), op);
}

TEST_P(StoiLossOps, GradientAgreesWithDifferences) {
  const auto pair = swelling_noise(8000);
  const Samples gradient = stoi_loss_of(device(), pair.second, pair.first).gradient;
  const double squared =
      std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0);
  const auto loss_at = [&](float step) {
    Samples moved = pair.second;
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += step * gradient[i];
    return stoi_loss_of(device(), moved, pair.first).terms[0];
  };
  EXPECT_NEAR((loss_at(0.25F) - loss_at(-0.25F)) / 0.5, squared, 0.01 * squared);
}

TEST_P(StoiLossOps, StaysFiniteAtTheEdgesButLetsANaNThrough) {
  for (const double amplitude : {1e-3, 1.0, 1e4}) {
    const Samples signal = uniform_noise(4000, 1, amplitude);
    EXPECT_NEAR(stoi_loss_of(device(), signal, signal).terms[0], 0, 1e-5);
    for (const double other : {0.0, 1e-6, 1e4}) {
      for (const LossOutcome& got : {stoi_loss_of(device(), uniform_noise(4000, 2, other), signal),
                                     stoi_loss_of(device(), signal, sine(4000, 0.1, other))}) {
        EXPECT_TRUE(std::isfinite(got.terms[0]) && all_finite(got.gradient))
            << amplitude << " and " << other;
      }
    }
  }
  Samples spoilt = uniform_noise(4000, 2);
  EXPECT_EQ(stoi_loss_of(device(), spoilt, Samples(4000)).gradient, Samples(4000));
  spoilt[2000] = NAN;
  EXPECT_TRUE(std::isnan(stoi_loss_of(device(), spoilt, uniform_noise(4000, 1)).terms[0]));
}

}  // namespace
}  // namespace tutti::test
