#include <limits>

#include "ops/norm/deviation.h"
#include "ops/norm/layer_norm.h"
#include "ops/sequence/attention.h"
#include "ops/sequence/gru.h"
#include "ops/shape/split_channels.h"
#include "ops/spectral/sinc_resample.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(SequenceOps);

// The forward direction is checked against PyTorch's, as part of `mask`.
TEST_P(SequenceOps, GruInBothDirections) {
  const auto towards = [](Direction direction) {
    return OpCase{{{1, 5, 33}, {33, 11}, {33}},
                  [=](const auto& in) { return gru_recurrence(in[0], in[1], in[2], direction); }};
  };
  const auto reversed = [](const Samples& x) {
    const Index width = std::ssize(x) / 5;
    Samples y(x.size());
    for (Index i = 0; i < std::ssize(x); ++i) y[i] = x[(4 - i / width) * width + i % width];
    return y;
  };
  OpCase backward = towards(Direction::Backward);
  backward.inputs = {reversed(backward.values()[0])};
  EXPECT_TRUE(all_near(reversed(run_op(device(), backward)),
                       run_op(device(), towards(Direction::Forward)), 1e-6));
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    OpCase op = towards(direction);
    op.shapes[0][0] = 3;
    check_gradients(device(), op);
  }
}

TEST_P(SequenceOps, StandardisingSurvivesAnOffsetAndAConstantRow) {
  const auto build = [](const auto& in) { return layer_norm(in[0], in[1], 1e-6); };
  EXPECT_TRUE(all_near(run_op(device(), {{{2, 2}, {2}}, build, {{9998, 10002, 7, 7}, {3, 5}}}),
                       Samples{-3, 5, 0, 0}, 1e-5));
  check_gradients(device(), {{{2, 19, 11}, {11}}, build});
}

/// From the definition, for one example.
Samples direct_attention(const std::vector<Samples>& qkv, Index width, Index depth) {
  Samples y(qkv[0].size());
  for (Index at = 0; at < std::ssize(y); ++at) {
    const Index head = at % width / depth * depth;
    double total = 0;
    double sum = 0;
    for (Index step = 0; step <= at / width; ++step) {
      double score = 0;
      for (Index c = head; c < head + depth; ++c) {
        score += qkv[0][at / width * width + c] * qkv[1][step * width + c];
      }
      const double weight = std::exp(score / std::sqrt(depth));
      total += weight;
      sum += weight * qkv[2][step * width + at % width];
    }
    y[at] = static_cast<float>(sum / total);
  }
  return y;
}

OpCase attention_case(const Shape& shape, Index heads) {
  return {{shape, shape, shape},
          [=](const auto& in) { return attend(in[0], in[1], in[2], {heads}); }};
}

TEST_P(SequenceOps, AttentionFollowsItsDefinitionAcrossBlocks) {
  for (const Index time : {1, 7, 520}) {
    const OpCase op = attention_case({1, time, 6}, 2);
    EXPECT_TRUE(all_near(run_op(device(), op), direct_attention(op.values(), 6, 3), 1e-6)) << time;
  }
  check_gradients(device(), attention_case({2, 70, 6}, 2));
}

TEST_P(SequenceOps, AttentionTakesHugeScoresAndLetsANanThrough) {
  OpCase op = attention_case({1, 3, 1}, 1);
  op.inputs = {{-100, 100, 100}, {50, 51, 52}, {1, 2, 3}};
  EXPECT_TRUE(all_near(run_op(device(), op), Samples{1, 2, 3}, 1e-6));
  op.inputs[1][1] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(std::isnan(run_op(device(), op)[2]));
}

TEST_P(SequenceOps, ChannelsSplitIntoExamplesAndJoinAgain) {
  const auto split = [](const auto& in) { return split_channels(in[0]); };
  const auto join = [](const auto& in) { return join_channels(in[0], 2); };
  const Samples interleaved{1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12};
  const Samples planar{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  EXPECT_EQ(run_op(device(), {{{2, 3, 2}}, split, {interleaved}}), planar);
  EXPECT_EQ(run_op(device(), {{{4, 3, 1}}, join, {planar}}), interleaved);
  check_gradients(device(), {{{2, 9, 3}}, [](const auto& in) { return double_rate(in[0]); }});
  check_gradients(device(), {{{2, 9, 3}}, [](const auto& in) { return halve_rate(in[0]); }});
}

TEST_P(SequenceOps, DeviationIsThatOfTheChannelMean) {
  const auto build = [](const auto& in) { return deviation(in[0]); };
  EXPECT_EQ(run_op(device(), {{{1, 3, 2}}, build, {{9, -7, 3, 3, 0, 10}}}), Samples{2});
  check_gradients(device(), {{{2, 17, 3}}, build});
}

}  // namespace
}  // namespace tutti::test
