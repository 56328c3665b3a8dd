// Their values are checked against PyTorch's in the engine's tests.
#include "graph/evaluator.h"
#include "losses/loss_set.h"
#include "recipe/recipe.h"
#include "support/every_device.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(LogitLosses);

struct Scored {
  double loss;
  Samples gradient;
};

Scored score(Device& device, const std::string& loss, const Samples& logits,
             const Samples& targets) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Index places = std::ssize(targets) / 2;
  const Value input = graph->differentiable_input({2, places, std::ssize(logits) / 2 / places});
  const Value terms =
      LossSet(parse_recipe(loss, "r"), Estimate::Logits).build(input, graph->input({2, places}));
  Evaluator evaluator(device);
  evaluator.run(std::move(graph), std::vector{logits, targets});
  return {evaluator.read<double>(terms).at(0), evaluator.read_gradient(input)};
}

const std::vector<std::pair<std::string, Index>> kLossesAndLogits{
    {"cross_entropy = { class_weights = [1, 2, 0.5], label_smoothing = 0.2 }", 3},
    {"bce.pos_weight = 3", 1},
    {"bce = {}", 3},
    {"dice = {}", 1},
    {"dice.smooth = 0", 3}};

TEST_P(LogitLosses, HaveTheGradientsOfTheirValues) {
  for (const auto& [loss, k] : kLossesAndLogits) {
    const Samples targets{0, 1, -1, 1, k == 1 ? 0.0F : 2.0F, 0};
    const Samples logits = uniform_noise(6 * k, 1, 2);
    const Samples gradient = score(device(), loss, logits, targets).gradient;
    for (Index i = 0; i < 6 * k; ++i) {
      Samples up = logits;
      Samples down = logits;
      up[i] += 0.01F;
      down[i] -= 0.01F;
      const double rise =
          score(device(), loss, up, targets).loss - score(device(), loss, down, targets).loss;
      EXPECT_NEAR(gradient[i], rise / 0.02, 1e-4) << loss << ", logit " << i;
    }
  }
}

TEST_P(LogitLosses, GiveZeroWithNothingToScoreAndStayFiniteWhenSure) {
  for (const auto& [loss, k] : kLossesAndLogits) {
    const Scored nothing = score(device(), loss, uniform_noise(4 * k, 1), Samples(4, -1));
    EXPECT_EQ(nothing.loss, 0) << loss;
    EXPECT_EQ(nothing.gradient, Samples(4 * k)) << loss;
    for (const Samples& targets : {Samples(4), Samples{0, 1, 1, 0}}) {
      const Scored sure = score(device(), loss, uniform_noise(4 * k, 2, 1e6), targets);
      EXPECT_TRUE(std::isfinite(sure.loss) && all_finite(sure.gradient)) << loss;
    }
    Samples spoilt(4 * k);
    spoilt.back() = NAN;
    EXPECT_TRUE(std::isnan(score(device(), loss, spoilt, Samples(4)).loss)) << loss;
  }
}

TEST_P(LogitLosses, CrossEntropyLeavesOutItsIgnoredClass) {
  const Samples logits{0, 0, 0, 9, -4, 2};
  EXPECT_NEAR(score(device(), "cross_entropy.ignore = 1", logits, {2, 1}).loss, std::log(3), 1e-6);
  EXPECT_NEAR(score(device(), "cross_entropy = {}", {1e4, 0, 0, 1e4}, {1, 1}).loss, 5e3, 1e-3);
}

}  // namespace
}  // namespace tutti::test
