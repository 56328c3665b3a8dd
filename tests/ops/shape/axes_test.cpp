// Operations that take an axis.
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/sequence/attention.h"
#include "ops/sequence/recurrent_layer.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/spectrum.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(AxisOps);

/// The input counts from 1.
void check_counted(Device& device, const Shape& shape, const std::function<Value(Value)>& op,
                   const Samples& wanted) {
  Samples counted(element_count(shape));
  std::iota(counted.begin(), counted.end(), 1);
  const auto build = [&](const auto& in) { return op(in[0]); };
  EXPECT_TRUE(all_near(run_op(device, {{shape}, build, {counted}}), wanted, 1e-6));
  check_gradients(device, {{shape}, build});
}

TEST_P(AxisOps, Permute) {
  check_counted(device(), {2, 2, 3},
                [](Value x) {
                  return permute(x, {0, 2, 1});
                },
                {1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12});
  check_counted(device(), {2, 3, 2},
                [](Value x) {
                  return permute(x, {1, 0, 2});
                },
                {1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12});
  check_counted(device(), {2, 3, 2}, [](Value x) { return move_axis(x, -1, 0); },
                {1, 3, 5, 7, 9, 11, 2, 4, 6, 8, 10, 12});
  check_gradients(device(), {{{2, 3, 4, 5, 8}}, [](const auto& in) {
                               return permute(in[0], {0, 3, 2, 1, 4});
                             }});
}

TEST_P(AxisOps, ViewsAddTheirGradientsToThoseOfOtherUses) {
  check_counted(device(), {2, 2},
                [](Value x) {
                  return view(view(x, {4}) * view(x, {-1}), {2, 2}) + x;
                },
                {2, 6, 12, 20});
  check_counted(device(), {2, 1, 2}, [](Value x) { return permute(x, {0, 2, 1}); }, {1, 2, 3, 4});
}

TEST_P(AxisOps, SlicePadAndConcat) {
  check_counted(device(), {2, 3, 2}, [](Value x) { return slice(x, 1, {1, 1}); }, {3, 4, 9, 10});
  check_counted(device(), {2, 1, 3}, [](Value x) { return crop(x, -1, 2, -1); }, {3, 0, 6, 0});
  check_counted(device(), {2, 1, 2}, [](Value x) { return pad(x, 1, 1, 0); },
                {0, 0, 1, 2, 0, 0, 3, 4});
  check_counted(device(), {2, 1, 2}, [](Value x) { return concat(x, 10 * x, 1); },
                {1, 2, 10, 20, 3, 4, 30, 40});
}

TEST_P(AxisOps, SumsAndMeans) {
  check_counted(device(), {2, 3, 2}, [](Value x) { return ops::sum(x, {1}); }, {9, 12, 27, 30});
  check_counted(device(), {2, 3, 2},
                [](Value x) {
                  return ops::mean(x, {0, -1});
                },
                {4.5, 6.5, 8.5});
  check_counted(device(), {2, 3, 2}, [](Value x) { return ops::mean(x, {1, 2}); }, {3.5, 9.5});
}

TEST_P(AxisOps, LongSumsComeInPieces) {
  for (const Shape& shape : {Shape{2, 40'001, 1}, Shape{3, 5003, 12}, Shape{2, 700, 3}}) {
    const OpCase op{{shape}, [](const auto& in) { return ops::mean(in[0], {1}); }};
    const Samples x = op.values().front();
    std::vector<double> means(shape[0] * shape[2]);
    for (Index i = 0; i < std::ssize(x); ++i)
      means[i / (shape[1] * shape[2]) * shape[2] + i % shape[2]] +=
          x[i] / static_cast<double>(shape[1]);
    EXPECT_TRUE(all_near(run_op(device(), op), Samples(means.begin(), means.end()), 1e-7));
    check_gradients(device(), op);
  }
}

TEST_P(AxisOps, Softmax) {
  // Of (1, 2), and of (1, 3).
  constexpr float kNear = 0.26894142F;
  constexpr float kFar = 0.11920292F;
  check_counted(device(), {1, 2, 2}, [](Value x) { return softmax(x, -1); },
                {kNear, 1 - kNear, kNear, 1 - kNear});
  check_counted(device(), {1, 2, 2}, [](Value x) { return softmax(x, 1); },
                {kFar, kFar, 1 - kFar, 1 - kFar});
  const OpCase huge{{{1, 2}}, [](const auto& in) { return softmax(in[0], 1); }, {{1e4, -1e4}}};
  EXPECT_TRUE(all_near(run_op(device(), huge), Samples{1, 0}, 1e-30));
}

TEST_P(AxisOps, RecurrenceAndAttentionRunAlongEitherAxis) {
  const Shape x{2, 3, 5, 4};
  for (const Index axis : {1, 2}) {
    const auto recur = [=](const auto& in) {
      return recurrent_layer(Cell::Gru, in[0], {in[1], in[2], in[3], in[4]}, Direction::Backward,
                             axis);
    };
    check_gradients(device(), {{x, {6, 4}, {6, 2}, {6}, {6}}, recur});
    check_gradients(device(), {{x, x, x}, [=](const auto& in) {
                                 return attend(in[0], in[1], in[2], {2, false, axis});
                               }});
  }
}

TEST_P(AxisOps, ComplexValues) {
  // (1 + 3i)² and (2 + 4i)².
  check_counted(device(), {1, 1, 4}, [](Value z) { return complex_multiply(z, z); },
                {-8, -12, 6, 16});
  check_gradients(device(), {{{2, 3, 6}, {2, 3, 6}},
                             [](const auto& in) { return complex_multiply(in[0], in[1]); }});
  const auto check_at = [&](const std::function<Value(Value)>& op, const Samples& wanted) {
    const OpCase at{{{1, 1, 4}}, [&](const auto& in) { return op(in[0]); }, {{3, -4, 4, -3}}};
    EXPECT_TRUE(all_near(run_op(device(), at), wanted, 1e-5));
    check_gradients(device(), at);
  };
  check_at([](Value z) { return compress(z, 2); }, {15, -20, 20, -15});
  check_at(phases, {0.92729522, -2.49809154});
  check_at([](Value z) { return polar(magnitudes(z, 1), -1 * phases(z)); }, {3, -4, -4, 3});
}

TEST(Views, ShareTheMemoryOfTheirTensor) {
  Graph graph(Graph::Mode::Inference);
  const Value x = graph.input({2, 6, 1, 4});
  EXPECT_EQ(graph.tensors()[reshape(x, 2, {2, -1}).id()].view_of, x.id());
  EXPECT_EQ(graph.tensors()[permute(x, {0, 2, 1, 3}).id()].view_of, x.id());
  EXPECT_THROW(reshape(x, 2, {3, -1}), InputError);
  EXPECT_THROW(permute(x, {0, 1, 1, 3}), InputError);
}

}  // namespace

}  // namespace tutti::test
