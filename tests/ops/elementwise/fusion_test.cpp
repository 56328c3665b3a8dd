#include "graph/plan.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/norm/batch_norm.h"
#include "ops/reduce/reduce.h"
#include "ops/sequence/gru.h"
#include "ops/shape/concat.h"
#include "ops/shape/reshape.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(FusedOps);

using Inputs = std::vector<Value>;
using Between = Value (*)(Value);
using Build = std::function<Value(const Inputs&, Between)>;

/// About ±`size`, which keeps a sum with it away from a ReLU's kink.
Samples far_from_zero(Index count, float size) {
  Samples values = uniform_noise(count, 7);
  for (float& x : values) x = std::copysign(size, x) + x;
  return values;
}

Index forward_steps(const OpCase& op) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  Inputs inputs;
  for (const Shape& shape : op.shapes) inputs.push_back(graph->input(shape));
  graph->keep(op.build(inputs));
  return std::ssize(make_plan(std::move(graph), {}, 1).steps);
}

/// `build` puts its second argument between the operations that should fuse into `steps`.
void check_fusion(Device& device, OpCase op, Index steps, const Build& build) {
  OpCase apart = op;
  op.build = [&](const Inputs& in) { return build(in, [](Value x) { return x; }); };
  apart.build = [&](const Inputs& in) {
    return build(in, [](Value x) { return leaky_relu(x, 1); });
  };
  EXPECT_EQ(forward_steps(op), steps);
  expect_alike(device, op, device, apart);
  check_gradients(device, op);
}

enum class Statistics { AllShards, OneShard, Running };

Value norm(Statistics kind, Value x, Value weight, Value bias, Then then = Then::Nothing) {
  Graph& graph = x.graph();
  graph.sync_batch_norm(kind == Statistics::AllShards);
  if (kind != Statistics::Running) return normalise_by_batch(x, weight, bias, 1e-5, then);
  const Index channels = x.extent(-1);
  return normalise_by(x, weight, bias, graph.constant(Samples(channels, 0.25F)),
                      graph.constant(Samples(channels, 2)), 1e-5, then);
}

constexpr std::array kStatistics{Statistics::AllShards, Statistics::OneShard, Statistics::Running};

TEST_P(FusedOps, ALeakyReluTakesInTheBiasBeforeIt) {
  check_fusion(device(), {{{2, 9, 4}, {4}}, {}, {far_from_zero(72, 3)}}, 1,
               [](const Inputs& in, Between between) {
                 return leaky_relu(between(add_bias(in[0], in[1])), 0.1F);
               });
}

TEST_P(FusedOps, BatchNormTakesInTheAddAndTheReluAfterIt) {
  for (const Statistics kind : kStatistics) {
    for (const bool skip_first : {false, true}) {
      const OpCase op{{{2, 9, 4}, {2, 9, 4}, {4}, {4}}, {}, {far_from_zero(72, 6)}};
      check_fusion(device(), op, kind == Statistics::AllShards ? 3 : 1,
                   [&](const Inputs& in, Between between) {
                     const Value y = between(norm(kind, in[1], in[2], in[3]));
                     return relu(skip_first ? add(in[0], y) : add(y, in[0]));
                   });
    }
  }
}

TEST_P(FusedOps, BatchNormTakesInTheBiasAndTheReluBeforeIt) {
  for (const Statistics kind : kStatistics) {
    // The norm takes away most of a shift, unless what passes the ReLU has many sizes.
    Samples x = far_from_zero(90, 0.2F);
    for (std::size_t i = 0; i < x.size(); i += 7) x[i] *= 4;
    const OpCase op{{{30, 3}, {3}, {3}, {3}}, {}, {x, {0.1F, -0.1F, 0.05F}}};
    check_fusion(device(), op, kind == Statistics::AllShards ? 2 : 1,
                 [&](const Inputs& in, Between between) {
                   return norm(kind, between(relu(add_bias(in[0], in[1]))), in[2], in[3]);
                 });
  }
}

TEST_P(FusedOps, BatchNormTakesInTheSiluOrPreluAfterIt) {
  for (const Statistics kind : kStatistics) {
    const Index steps = kind == Statistics::AllShards ? 2 : 1;
    check_fusion(device(), {{{2, 9, 4}, {4}, {4}}}, steps, [&](const Inputs& in, Between between) {
      return silu(between(norm(kind, in[0], in[1], in[2])));
    });
    for (const Index slopes : {1, 4}) {
      const OpCase op{{{4}, {2, 9, 4}, {4}, {slopes}}, {}, {{4, -4, -5, 5}}};
      check_fusion(device(), op, steps, [&](const Inputs& in, Between between) {
        return ops::prelu(between(norm(kind, in[1], in[2], in[0])), in[3]);
      });
    }
  }
}

TEST_P(FusedOps, BatchNormTakesInTheBiasBeforeIt) {
  for (const Statistics kind : kStatistics) {
    // A norm by the batch leaves that bias no gradient, so it is also the norm's own.
    check_fusion(device(), {{{2, 9, 4}, {4}, {4}}}, kind == Statistics::AllShards ? 2 : 1,
                 [&](const Inputs& in, Between between) {
                   return norm(kind, between(add_bias(in[0], in[2])), in[1], in[2]);
                 });
  }
}

TEST_P(FusedOps, InstanceNormIsItsDefinitionAndTakesInItsNeighbours) {
  OpCase op{{{3, 5, 2, 4}, {4}, {4}},
            [](const Inputs& in) { return normalise_by_example(in[0], in[1], in[2], 1e-5); }};
  const OpCase defined{
      op.shapes, [](const Inputs& in) {
        const Value centred = in[0] - ops::mean(in[0], {1, 2});
        return centred * ops::rsqrt(ops::mean(ops::square(centred), {1, 2}) + 1e-5) * in[1] + in[2];
      }};
  expect_alike(device(), op, device(), defined);
  op = {{{4}, {3, 5, 2, 4}, {4}, {4}}, {}, {{4, -4, -5, 5}}};
  check_fusion(device(), op, 1, [](const Inputs& in, Between between) {
    return ops::prelu(
        between(normalise_by_example(between(add_bias(in[1], in[2])), in[2], in[0], 1e-5)), in[3]);
  });
}

TEST_P(FusedOps, SiluAndGruTakeInTheBiasBeforeThem) {
  check_fusion(device(), {{{2, 9, 4}, {4}}}, 1, [](const Inputs& in, Between between) {
    return silu(between(add_bias(in[0], in[1])));
  });
  check_fusion(
      device(), {{{2, 3, 2, 6}, {6}, {6, 2}, {6}}}, 1, [](const Inputs& in, Between between) {
        return gru_recurrence(between(add_bias(in[0], in[1])), in[2], in[3], Direction::Backward);
      });
}

TEST_P(FusedOps, AProductTakesInTheJoinOrTheUnfoldingBeforeIt) {
  check_fusion(device(), {{{2, 5, 16}, {2, 5, 20}, {7, 36}}}, 1,
               [](const Inputs& in, Between between) {
                 return matmul(between(concat(in[0], in[1])), in[2]);
               });
  // Two of the steps lay out the weight.
  check_fusion(device(), {{{2, 2, 5, 4}, {7, 12}}}, 3, [](const Inputs& in, Between between) {
    return matmul(between(unfold(in[0], 3)), in[1]);
  });
}

TEST_P(FusedOps, AFixedMatrixMultipliesAlongAnAxisWithoutMovingIt) {
  const auto matrix = [](Value x) { return x.graph().constant(uniform_noise(15, 1), {3, 5}); };
  const OpCase op{{{2, 2, 5, 4}},
                  [=](const Inputs& in) { return matmul(in[0], matrix(in[0]), 2); }};
  const OpCase moved{op.shapes, [=](const Inputs& in) {
                       return move_axis(matmul(move_axis(in[0], 2, -1), matrix(in[0])), -1, 2);
                     }};
  EXPECT_EQ(forward_steps(op), 1);
  expect_alike(device(), op, device(), moved);
  check_gradients(device(), op);
}

TEST_P(FusedOps, UnfoldingAndInterleavingPutChannelsInTheirPlaces) {
  const OpCase neighbours{
      {{1, 1, 2, 2}}, [](const Inputs& in) { return unfold(in[0], 3); }, {{1, 2, 3, 4}}};
  EXPECT_EQ(run_op(device(), neighbours), (Samples{0, 1, 3, 0, 2, 4, 1, 3, 0, 2, 4, 0}));
  const OpCase turns{{{1, 2, 2}, {1, 2, 2}},
                     [](const Inputs& in) { return interleave(in[0], in[1]); },
                     {{1, 2, 3, 4}, {5, 6, 7, 8}}};
  EXPECT_EQ(run_op(device(), turns), (Samples{1, 5, 2, 6, 3, 7, 4, 8}));
  check_gradients(device(), turns);
}

TEST_P(FusedOps, AFusedResultCanStillBeUsedByItself) {
  for (const Statistics kind : kStatistics) {
    const OpCase op{{{20, 4}, {20, 4}, {4}, {4}}, {}, {far_from_zero(80, 6)}};
    check_fusion(device(), op, kind == Statistics::AllShards ? 6 : 3,
                 [&](const Inputs& in, Between between) {
                   const Value y = norm(kind, in[1], in[2], in[3]);
                   return add(relu(add(between(y), in[0])), y);
                 });
  }
}

TEST_P(FusedOps, AnAddTakesInTheBiasAndTheReluBeforeIt) {
  const OpCase op{{{2, 9, 4}, {4}, {2, 9, 4}}, {}, {far_from_zero(72, 2)}};
  check_fusion(device(), op, 1, [](const Inputs& in, Between between) {
    return add(in[2], between(relu(add_bias(in[0], in[1]))));
  });
}

TEST_P(FusedOps, AFirstLayerOfOneChannelTakesInItsBiasAndRelu) {
  for (const Index dilation : {1, 2}) {
    const OpCase op{{{4}, {4, 3, 1}}, {}, {{4, -4, 0.01F, 5}, Samples(12, 1)}};
    check_fusion(device(), op, 1, [&](const Inputs& in, Between between) {
      // The windows' sums are whole numbers and a half, so the third channel is on for some only.
      Samples data = uniform_noise(40, 3, 1.5);
      for (float& x : data) x = std::floor(x) + 0.5F;
      const Value x = in[0].graph().constant(data, {2, 20, 1});
      return relu(
          add_bias(between(convolve(x, in[1], {.stride = 2, .dilation = dilation})), in[0]));
    });
  }
}

// In the second and third, the gradient so far also belongs to a tensor that has yet to read it.
TEST_P(FusedOps, AProductAddsToAGradientOnlyWhereNothingElseNeedsThat) {
  const std::array<std::function<Value(Value, Value)>, 2> products{
      [](Value x, Value w) { return matmul(x, w); },
      [](Value x, Value w) {
        return convolve(x, w, {.padding = {{0, 1}, {0, 0}}});
      }};
  for (const std::size_t which : {0, 1}) {
    const auto& product = products[which];
    const std::vector<Shape> shapes{{2, 6, 3}, {3, static_cast<Index>(which) + 1, 3}};
    check_gradients(device(), {shapes, [&](const Inputs& in) {
                                 return add(tanh(product(in[0], in[1])), in[0]);
                               }});
    check_gradients(device(),
                    {shapes, [&](const Inputs& in) { return add(product(in[0], in[1]), in[0]); }});
    check_gradients(device(), {shapes, [&](const Inputs& in) {
                                 const Value early = sigmoid(in[0]);
                                 const Value late = tanh(product(in[0], in[1]));
                                 return add(late, add(early, in[0]));
                               }});
  }
}

}  // namespace
}  // namespace tutti::test
