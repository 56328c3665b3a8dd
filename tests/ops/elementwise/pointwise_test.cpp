#include <cmath>

#include "graph/plan.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/scale.h"
#include "ops/norm/deviation.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(PointwiseOps);

/// Further from zero than noise of amplitude 1 can reach.
Samples away_from_the_kink(Index count) {
  Samples values = uniform_noise(count, 1);
  for (float& x : values) x += std::copysign(1.1F, x);
  return values;
}

TEST_P(PointwiseOps, Bias) {
  const auto build = [](const auto& in) { return add_bias(in[0], in[1]); };
  EXPECT_EQ(run_op(device(), {{{2, 2}, {2}}, build, {{1, 2, 3, 4}, {10, 20}}}),
            (Samples{11, 22, 13, 24}));
  // Enough rows for three rounds of partial sums.
  check_gradients(device(), {{{17000, 2}, {2}}, build});
}

TEST_P(PointwiseOps, Relu) {
  const auto plain = [](const auto& in) { return relu(in[0]); };
  const Samples out = run_op(device(), {{{3}}, plain, {{-1, 2, NAN}}});
  EXPECT_TRUE(out[0] == 0 && out[1] == 2 && std::isnan(out[2]));

  const Samples x = away_from_the_kink(Index{300} * 11);
  check_gradients(device(), {{{300, 11}}, plain, {x}});
  check_gradients(
      device(),
      {{{300, 11}, {11}}, [](const auto& in) { return relu(add_bias(in[0], in[1])); }, {x}});
}

TEST_P(PointwiseOps, ReluOfASum) {
  const auto build = [](const auto& in) { return relu(add(in[0], in[1])); };
  EXPECT_EQ(run_op(device(), {{{3}, {3}}, build, {{1, -2, 3}, {-2, 4, 1}}}), (Samples{0, 2, 4}));
  const std::vector<Samples> values{away_from_the_kink(35)};
  check_gradients(device(), {{{5, 7}, {5, 7}}, build, values});
  const auto sum_used_again = [](const auto& in) {
    const Value sum = add(in[0], in[1]);
    return multiply(relu(sum), sum);
  };
  check_gradients(device(), {{{5, 7}, {5, 7}}, sum_used_again, values});
}

TEST(Fusion, ReluOfASumNeedsNoMemoryForTheSum) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  graph->keep(relu(add(graph->input({1000}), graph->input({1000}))));
  EXPECT_EQ(make_plan(std::move(graph), {}, 1).blocks.size(), 3U);
}

TEST_P(PointwiseOps, ActivationsAfterAFrozenBias) {
  for (const auto activation : {relu, glu}) {
    const auto build = [&](const auto& in) {
      return activation(add_bias(in[0], in[0].graph().constant(uniform_noise(6, 5))));
    };
    check_gradients(device(), {{{5, 6}}, build, {away_from_the_kink(30)}});
  }
}

TEST_P(PointwiseOps, LeakyRelu) {
  const auto build = [](const auto& in) { return leaky_relu(in[0], 0.25F); };
  const Samples out = run_op(device(), {{{3}}, build, {{-2, 2, NAN}}});
  EXPECT_TRUE(out[0] == -0.5F && out[1] == 2 && std::isnan(out[2]));
  check_gradients(device(), {{{5, 7}}, build, {away_from_the_kink(35)}});
}

TEST_P(PointwiseOps, Sigmoid) {
  const auto build = [](const auto& in) { return sigmoid(in[0]); };
  EXPECT_TRUE(all_near(run_op(device(), {{{4}}, build, {{-200, 0, std::log(3.0F), 200}}}),
                       Samples{0, 0.5, 0.75, 1}, 1e-6));
  check_gradients(device(), {{{5, 7}}, build});
}

TEST_P(PointwiseOps, Tanh) {
  const auto build = [](const auto& in) { return tanh(in[0]); };
  EXPECT_TRUE(all_near(run_op(device(), {{{4}}, build, {{-200, 0, std::log(2.0F), 200}}}),
                       Samples{-1, 0, 0.6, 1}, 1e-6));
  check_gradients(device(), {{{5, 7}}, build});
}

TEST_P(PointwiseOps, MultiplyBroadcastsASingleChannelOnEitherSide) {
  const auto build = [](const auto& in) { return multiply(in[0], in[1]); };
  EXPECT_EQ(run_op(device(), {{{2}, {2}}, build, {{2, 3}, {4, 5}}}), (Samples{8, 15}));
  EXPECT_EQ(run_op(device(), {{{2, 1}, {2, 2}}, build, {{2, 3}, {4, 5, 6, 7}}}),
            (Samples{8, 10, 18, 21}));
  check_gradients(device(), {{{2, 3, 5}, {2, 3, 5}}, build});
  check_gradients(device(), {{{2, 3, 2, 9}, {2, 3, 2, 1}}, build});
  check_gradients(device(), {{{2, 3, 1}, {2, 3, 4}}, build});
}

TEST_P(PointwiseOps, Glu) {
  const auto plain = [](const auto& in) { return glu(in[0]); };
  EXPECT_TRUE(all_near(run_op(device(), {{{1, 4}}, plain, {{2, 8, 0, std::log(3.0F)}}}),
                       Samples{1, 6}, 1e-6));
  check_gradients(device(), {{{3, 6}}, plain});
  check_gradients(
      device(), {{{2, 150, 22}, {22}}, [](const auto& in) { return glu(add_bias(in[0], in[1])); }});
}

TEST_P(PointwiseOps, AValueUsedSeveralTimesGetsEveryShareOfItsGradient) {
  check_gradients(device(), {{{5, 3}, {5, 3}}, [](const auto& in) {
                               const Value sum = add(in[0], in[1]);
                               return add(add(sum, sum), in[0]);
                             }});
}

TEST_P(PointwiseOps, Deviation) {
  const auto build = [](const auto& in) { return deviation(in[0]); };
  // An offset this large would ruin a sum of squares.
  EXPECT_EQ(run_op(device(), {{{2, 3, 1}}, build, {{1e6, 1e6 + 2, 1e6 + 4, 5, 5, 5}}}),
            (Samples{2, 0}));
  EXPECT_EQ(run_op(device(), {{{1, 1, 1}}, build, {{7}}}), Samples{0});
  check_gradients(device(), {{{3, 150, 1}}, build});
}

TEST_P(PointwiseOps, ScalingByLevel) {
  const auto multiply = [](const auto& in) { return multiply_by_level(in[0], in[1]); };
  const auto divide = [](const auto& in) { return divide_by_level(in[0], in[1], 3); };
  const std::vector<Samples> values{{4, 8, 16, 24}, {1, 5}};
  EXPECT_EQ(run_op(device(), {{{2, 2, 1}, {2}}, multiply, values}), (Samples{4, 8, 80, 120}));
  EXPECT_EQ(run_op(device(), {{{2, 2, 1}, {2}}, divide, values}), (Samples{1, 2, 2, 3}));
  check_gradients(device(), {{{3, 1100, 1}, {3}}, multiply});
  check_gradients(device(), {{{3, 40, 1}, {3}}, divide});
}

}  // namespace
}  // namespace tutti::test
