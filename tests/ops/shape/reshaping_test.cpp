#include "ops/convolution/resize.h"
#include "ops/elementwise/dropout.h"
#include "ops/elementwise/mask_padding.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/flatten.h"
#include "ops/shape/reflect_pad.h"
#include "ops/spectral/sinc_resample.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(ReshapingOps);

void check(Device& device, const OpCase& op, const Samples& wanted) {
  EXPECT_EQ(run_op(device, op), wanted);
  check_gradients(device, {op.shapes, op.build});
}

TEST_P(ReshapingOps, Concat) {
  check(device(),
        {{{2, 1}, {2, 2}},
         [](const auto& in) { return concat(in[0], in[1]); },
         {{1, 2}, {3, 4, 5, 6}}},
        {1, 3, 4, 2, 5, 6});
}

TEST_P(ReshapingOps, ConcatWithAConstant) {
  const auto build = [](const auto& in) {
    const Value constant = in[0].graph().constant({7});
    return concat(constant, concat(in[0], constant));
  };
  check(device(), {{{2}}, build, {{1, 2}}}, {7, 1, 2, 7});
}

TEST_P(ReshapingOps, FlattenPutsChannelsFirst) {
  const auto build = [](const auto& in) { return flatten(in[0]); };
  for (const Shape& shape : {Shape{2, 3, 2}, Shape{2, 1, 3, 2}}) {
    check(device(), {{shape}, build, {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}},
          {1, 3, 5, 2, 4, 6, 7, 9, 11, 8, 10, 12});
  }
}

Samples resized(Device& device, Value (*resize)(Value, Sizes), Shape shape, Sizes sizes) {
  const auto build = [&](const auto& in) { return resize(in[0], sizes); };
  return run_op(device, {{std::move(shape)}, build, {{1, 4, 2, 8, 5, 7}}});
}

// The values in the next two are PyTorch's.
TEST_P(ReshapingOps, ResizeNearest) {
  EXPECT_EQ(resized(device(), resize_nearest, {1, 2, 3, 1}, {3, 4}),
            (Samples{1, 1, 4, 2, 1, 1, 4, 2, 8, 8, 5, 7}));
  EXPECT_EQ(resized(device(), resize_nearest, {1, 2, 3, 1}, {1, 2}), (Samples{1, 4}));
  EXPECT_EQ(resized(device(), resize_nearest, {1, 6, 1}, 4), (Samples{1, 4, 8, 5}));
}

TEST_P(ReshapingOps, ResizeBilinear) {
  EXPECT_TRUE(all_near(resized(device(), resize_bilinear, {1, 2, 3, 1}, {3, 4}),
                       Samples{1, 2.875, 3.25, 2, 4.5, 4.5, 4.5, 4.5, 8, 6.125, 5.75, 7}, 1e-5));
  EXPECT_EQ(resized(device(), resize_bilinear, {1, 2, 3, 1}, {1, 2}), (Samples{4.5, 4.5}));
  EXPECT_EQ(resized(device(), resize_bilinear, {1, 6, 1}, 4), (Samples{1.75, 2.5, 7.25, 6.5}));
}

TEST_P(ReshapingOps, ResizingUpAndDownAtOnce) {
  for (const auto resize : {resize_nearest, resize_bilinear}) {
    const auto build = [&](const auto& in) { return resize(in[0], {7, 2}); };
    for (const Shape& shape : {Shape{2, 3, 7, 3}, Shape{2, 2, 3, 16}, Shape{2, 5, 2}}) {
      check_gradients(device(), {{shape}, build});
    }
  }
}

TEST_P(ReshapingOps, ResizeTime) {
  const std::vector<Samples> x{{1, 2, 3, 4, 5, 6, 7, 8}};
  check(device(), {{{2, 2, 2}}, [](const auto& in) { return resize_time(in[0], 1); }, x},
        {1, 2, 5, 6});
  check(device(), {{{2, 2, 2}}, [](const auto& in) { return resize_time(in[0], 3); }, x},
        {1, 2, 3, 4, 0, 0, 5, 6, 7, 8, 0, 0});
}

TEST_P(ReshapingOps, ReflectPadWhoseEndsOverlap) {
  check(device(),
        {{{2, 3, 1}}, [](const auto& in) { return reflect_pad(in[0], 2); }, {{1, 2, 3, 4, 5, 6}}},
        {3, 2, 1, 2, 3, 2, 1, 6, 5, 4, 5, 6, 5, 4});
}

TEST_P(ReshapingOps, MaskPadding) {
  const auto build = [](const auto& in) {
    return mask_padding(in[0], in[0].graph().constant({1, 3}));
  };
  check(device(), {{{2, 3, 1}}, build, {{1, 2, 3, 4, 5, 6}}}, {1, 0, 0, 4, 5, 6});
}

TEST_P(ReshapingOps, SincResamplingKeepsATone) {
  const auto up = [](const auto& in) { return double_rate(in[0]); };
  const auto down = [](const auto& in) { return halve_rate(in[0]); };
  const Samples slow = sine(200, 0.1);
  const Samples fast = sine(400, 0.05);
  const auto middle = [](const Samples& x) {
    return std::span(x).subspan(x.size() / 3, x.size() / 3);
  };
  EXPECT_TRUE(all_near(middle(run_op(device(), {{{1, 200, 1}}, up, {slow}})), middle(fast), 1e-4));
  EXPECT_TRUE(
      all_near(middle(run_op(device(), {{{1, 400, 1}}, down, {fast}})), middle(slow), 1e-4));
  check_gradients(device(), {{{2, 131, 1}}, up});
  check_gradients(device(), {{{2, 131, 1}}, down});
}

TEST_P(ReshapingOps, NearestRepeatsEachFrameAtAnyWholeFactor) {
  for (const Index factor : {41, 47, 55}) {
    const OpCase op{{{1, 3, 1}},
                    [=](const std::vector<Value>& in) { return resize_nearest(in[0], 3 * factor); },
                    {{1, 2, 3}}};
    Samples wanted;
    for (const float value : op.inputs[0]) wanted.insert(wanted.end(), factor, value);
    EXPECT_EQ(run_op(device(), op), wanted);
  }
}

TEST_P(ReshapingOps, DropoutMasksDoNotRepeatAfter256Layers) {
  const auto mask = [&](int layer) {
    const auto build = [=](const std::vector<Value>& in) {
      for (int i = 0; i < layer; ++i) in[0].graph().next_random_layer();
      return drop_by_keys(in[0], in[0].graph().constant({5, 9}), 0.5);
    };
    return run_op(device(), {{{1, 64}}, build});
  };
  EXPECT_EQ(mask(3), mask(3));
  EXPECT_NE(mask(3), mask(3 + 256));
}

}  // namespace
}  // namespace tutti::test
