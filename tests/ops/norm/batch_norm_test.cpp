#include "ops/norm/batch_norm.h"

#include <numeric>

#include "ops/elementwise/dropout.h"
#include "ops/reduce/class_counts.h"
#include "ops/reduce/example_sums.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(TrainingOps);

TEST_P(TrainingOps, BatchNorm) {
  const auto by_batch = [](Then then) {
    return [then](const auto& in) { return normalise_by_batch(in[0], in[1], in[2], 1e-5, then); };
  };
  EXPECT_TRUE(
      all_near(run_op(device(),
                      {{{2, 2}, {2}, {2}}, by_batch(Then::Relu), {{1, 30, 3, 10}, {2, 1}, {5, 0}}}),
               Samples{3, 1, 7, 0}, 1e-4));
  check_gradients(device(), {{{2, 5, 7, 3}, {3}, {3}}, by_batch(Then::Nothing)});
  // Values of ±1 keep away from the kink.
  Samples signs = uniform_noise(140, 4);
  for (float& x : signs) x = std::copysign(1.0F, x) + x / 10;
  check_gradients(device(),
                  {{{70, 2}, {2}, {2}}, by_batch(Then::Relu), {signs, {1, -2}, {0.1F, 0}}});
}

TEST_P(TrainingOps, BatchNormKeepsItsVarianceAtAMeanOfAThousand) {
  Samples x = uniform_noise(5000, 1, 0.1);
  for (float& value : x) value += 1000;
  const auto build = [](const auto& in) {
    return normalise_by_batch(in[0], in[1], in[2], 1e-12, Then::Nothing);
  };
  const Samples y = run_op(device(), {{{5000, 1}, {1}, {1}}, build, {x, {1}, {0}}});
  EXPECT_NEAR(std::inner_product(y.begin(), y.end(), y.begin(), 0.0) / 5000, 1, 1e-4);
}

TEST_P(TrainingOps, BatchNormByRunningStatistics) {
  const auto build = [](const auto& in) {
    Graph& graph = in[0].graph();
    return normalise_by(in[0], in[1], in[2], graph.constant({1, -1}), graph.constant({3, 0}), 1,
                        Then::Nothing);
  };
  EXPECT_EQ(run_op(device(), {{{1, 2}, {2}, {2}}, build, {{5, 1}, {3, 1}, {1, 0}}}),
            (Samples{7, 2}));
  check_gradients(device(), {{{40, 2}, {2}, {2}}, build});
}

TEST_P(TrainingOps, DropoutDependsOnTheExampleAndTheLayerAlone) {
  const auto drop = [](const std::vector<Index>& examples, int layers) {
    return [=](const auto& in) {
      const Value keys = in[0].graph().constant(random_keys(1, 1, examples));
      Value x = in[0];
      for (int i = 0; i < layers; ++i) x = drop_by_keys(x, keys, 0.75);
      return x;
    };
  };
  const Samples both = run_op(device(), {{{2, 2000}}, drop({7, 8}, 1), {Samples(4000, 1)}});
  const Samples second = run_op(device(), {{{1, 2000}}, drop({8}, 1), {Samples(2000, 1)}});
  EXPECT_TRUE(std::equal(second.begin(), second.end(), both.begin() + 2000));
  EXPECT_FALSE(std::equal(second.begin(), second.end(), both.begin()));
  EXPECT_EQ(std::ranges::count(both, 4) + std::ranges::count(both, 0), 4000);
  EXPECT_NEAR(std::ranges::count(both, 4), 1000, 100);
  EXPECT_NEAR(
      std::ranges::count(run_op(device(), {{{1, 4000}}, drop({8}, 2), {Samples(4000, 1)}}), 16),
      250, 60);
  check_gradients(device(), {{{2, 30}}, drop({1, 2}, 1)});
}

TEST_P(TrainingOps, TakingAnExampleAndPickingClasses) {
  const auto second = [](const auto& in) { return take_example(in[0], 1); };
  EXPECT_EQ(run_op(device(), {{{3, 2}}, second, {{1, 2, 3, 4, 5, 6}}}), (Samples{3, 4}));
  check_gradients(device(), {{{3, 4}}, second});
  const auto pick = [](const auto& in) { return predicted_classes(in[0]); };
  EXPECT_EQ(run_op(device(), {{{2, 3}}, pick, {{1, 5, 5, -3, -2, -1}}}), (Samples{1, 2}));
  EXPECT_EQ(run_op(device(), {{{1, 3, 1}}, pick, {{-1, 0, 0.1F}}}), (Samples{0, 0, 1}));
}

}  // namespace
}  // namespace tutti::test
