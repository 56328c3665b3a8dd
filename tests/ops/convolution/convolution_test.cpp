#include "ops/convolution/convolution.h"

#include "core/random.h"
#include "cpu/convolution/winograd.h"
#include "cpu/gemm/gemm.h"
#include "device/unfolding.h"
#include "graph/evaluator.h"
#include "nn/layers.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(ConvolutionOps);

constexpr Convolution square(Index batch, const Axis& axis, Index inputs, Index outputs,
                             Index groups = 1) {
  return convolution_along(batch, axis, axis, inputs, outputs, groups);
}

const std::vector<Convolution> kSmallShapes{
    // Kernels that are a multiple of the stride, not one, equal to it and shorter, with input left
    // over.
    {2, 24, 3, 5, 8, 4},
    {3, 18, 1, 4, 5, 2},
    {1, 14, 4, 1, 3, 3},
    {2, 13, 2, 3, 2, 4},
    {2, 600, 1, 16, 8, 4},
    // Causal and dilated; then with windows that see only padding.
    convolution_along(2, {}, {9, 3, 1, 2, 4, 0}, 2, 3, 1),
    convolution_along(2, {}, {5, 2, 1, 1, 3, 3}, 4, 2, 2),
    square(2, {3, 1}, 3, 4),
    square(2, {5, 1, 2}, 3, 4),
    square(2, {4, 3, 1, 1, 1, 1}, 3, 2),
    square(1, {6, 3, 2, 1, 1, 1}, 3, 3, 3),
    square(1, {6, 3, 2, 1, 0, 1}, 1, 2),
    // From one channel: with padding wider than a window, and with several runs of taps in a row.
    convolution_along(2, {4, 2, 3, 1, 3, 1}, {7, 3, 1, 1, 0, 4}, 1, 3, 1),
    convolution_along(2, {6, 3, 2, 1, 1, 1}, {21, 11, 3, 1, 5, 2}, 1, 8, 1),
    // No number is the same along both axes.
    convolution_along(2, {5, 2, 1, 3, 1, 1}, {9, 4, 2, 1, 2, 2}, 4, 6, 2)};

Index windows_along(const Axis& a) {
  return (a.before + a.length + a.after - a.dilation * (a.kernel - 1) - 1) / a.stride + 1;
}

/// The three results of a convolution, summed one product at a time.
struct Direct {
  Samples x, w, dy;
  Samples y, dx, dw;

  explicit Direct(const Convolution& s)
      : x(uniform_noise(s.input_pixels() * s.inputs, 1)),
        w(uniform_noise(s.outputs * s.filter_size(), 2)),
        dy(uniform_noise(s.output_pixels() * s.outputs, 3)),
        y(dy.size()),
        dx(x.size()),
        dw(w.size()) {
    const Axis& h = s.height;
    const Index rows = windows_along(h);
    const Index columns = windows_along(s.width());
    for (Index window = 0; window < s.batch * rows * columns; ++window) {
      for (Index tap = 0; tap < h.kernel * s.kernel; ++tap) {
        const Index row =
            window / columns % rows * h.stride + tap / s.kernel * h.dilation - h.before;
        const Index column = window % columns * s.stride + tap % s.kernel * s.dilation - s.before;
        if (row < 0 || row >= h.length || column < 0 || column >= s.length) continue;
        add_tap(s, window, tap, (window / columns / rows * h.length + row) * s.length + column);
      }
    }
  }

  void add_tap(const Convolution& s, Index window, Index tap, Index pixel) {
    const Index channels = s.inputs / s.groups;
    for (Index output = 0; output < s.outputs; ++output) {
      const Index in_x = pixel * s.inputs + output / (s.outputs / s.groups) * channels;
      const Index in_w = (output * s.height.kernel * s.kernel + tap) * channels;
      const Index in_y = window * s.outputs + output;
      for (Index c = 0; c < channels; ++c) {
        y[in_y] += x[in_x + c] * w[in_w + c];
        dx[in_x + c] += dy[in_y] * w[in_w + c];
        dw[in_w + c] += dy[in_y] * x[in_x + c];
      }
    }
  }
};

Shape shape_of(const Convolution& s, Index first, Index height, Index width, Index channels) {
  return s.height == Axis{} ? Shape{first, width, channels} : Shape{first, height, width, channels};
}

Shape weight_shape(const Convolution& s) {
  return shape_of(s, s.outputs, s.height.kernel, s.kernel, s.inputs / s.groups);
}

ConvolveOptions options_of(const Convolution& s) {
  const Axis& h = s.height;
  return {.stride = {h.stride, s.stride},
          .padding = {{h.before, s.before}, {h.after, s.after}},
          .dilation = {h.dilation, s.dilation},
          .groups = s.groups};
}

TEST_P(ConvolutionOps, Convolution) {
  for (const Convolution& s : kSmallShapes) {
    SCOPED_TRACE(to_text(s));
    const Direct direct(s);
    const OpCase op{{shape_of(s, s.batch, s.height.length, s.length, s.inputs), weight_shape(s)},
                    [&](const auto& in) { return convolve(in[0], in[1], options_of(s)); },
                    {direct.x, direct.w}};
    EXPECT_TRUE(all_near(run_op(device(), op), direct.y, 1e-5));
    check_gradients(device(), op);
  }
}

TEST_P(ConvolutionOps, TransposedConvolution) {
  const auto left_over = [](const Axis& a) {
    return (a.before + a.length + a.after - a.span()) % a.stride;
  };
  for (const Convolution& s : kSmallShapes) {
    SCOPED_TRACE(to_text(s));
    const Direct direct(s);
    const Sizes output_padding{left_over(s.height), left_over(s.width())};
    const OpCase op{
        {shape_of(s, s.batch, s.height.windows(), s.output_length(), s.outputs), weight_shape(s)},
        [&](const auto& in) {
          return convolve_transposed(in[0], in[1], options_of(s), output_padding);
        },
        {direct.dy, direct.w}};
    EXPECT_TRUE(all_near(run_op(device(), op), direct.dx, 1e-5));
    check_gradients(device(), op);
  }
}

TEST_P(ConvolutionOps, OutputPaddingMayReachTheStrideWhereTheDilationIsLarger) {
  const OpCase op{{{1, 3, 1}, {1, 2, 1}},
                  [](const auto& in) {
                    return convolve_transposed(in[0], in[1],
                                               {.stride = 2, .padding = 1, .dilation = 3}, 2);
                  },
                  {{1, 2, 3}, {1, 10}}};
  EXPECT_EQ(run_op(device(), op), (Samples{0, 2, 10, 3, 20, 0, 30, 0}));  // from PyTorch
  check_gradients(device(), {op.shapes, op.build});
}

using Convolver =
    std::function<void(Stream&, const ConvolutionPass&, const float*, const float*, float*)>;

void check_passes(Device& device, const Convolution& s, const Convolver& run, bool adds = true) {
  SCOPED_TRACE(to_text(s));
  const Direct d(s);
  const auto stream = device.make_stream();
  const auto check = [&](const ConvolutionPass& pass, const Samples& a, const Samples& b,
                         const Samples& wanted) {
    Samples got(wanted.size(), pass.accumulate ? 1 : NAN);
    const std::array on_device{upload(device, *stream, a), upload(device, *stream, b),
                               upload(device, *stream, got)};
    run(*stream, pass, on_device[0].as<float>(), on_device[1].as<float>(),
        on_device[2].as<float>());
    stream->read(got.data(), on_device[2].as<void>(), on_device[2].bytes());
    for (float& value : got) value -= pass.accumulate ? 1 : 0;
    EXPECT_TRUE(all_near(got, wanted, 1e-5 * std::ranges::max(wanted))) << to_text(pass);
  };
  check({s}, d.x, d.w, d.y);
  check({s, Product::InputGradient}, d.dy, d.w, d.dx);
  if (adds) check({s, Product::InputGradient, true}, d.dy, d.w, d.dx);
  check({s, Product::WeightGradient}, d.x, d.dy, d.dw);
}

TEST_P(ConvolutionOps, UnfoldingAndTheLibrariesTakeEveryShape) {
  for (const Convolution& s : kSmallShapes) {
    check_passes(device(), s, convolve_by_unfolding);
    check_passes(device(), s, &Stream::convolve);
  }
}

TEST_P(ConvolutionOps, ShapesForEachMethodOfTheCpu) {
  using cpu::Method::Depthwise, cpu::Method::Gemm, cpu::Method::Onednn, cpu::Method::Winograd;
  // The first of each kind has several blocks or tiles, which end in the middle of a row.
  const std::vector<std::pair<cpu::Method, Convolution>> cases{
      {Winograd, square(3, {23, 3, 1, 1, 1, 1}, 16, 32)},
      {Winograd, convolution_along(2, {17, 3, 1, 3, 0, 0}, {13, 3, 1, 2, 5, 1}, 32, 16, 1)},
      {Winograd, {2, 604, 16, 64, 8, 4}},
      {Gemm, square(1, {33, 2, 2, 1, 1, 0}, 64, 64)},
      {Onednn, square(2, {12, 7, 2, 1, 3, 3}, 3, 16)},
      {Winograd, convolution_along(3, {21}, {30, 3, 1, 1, 1, 1}, 48, 24, 1)},
      {Winograd, convolution_along(2, {22, 2, 1, 2, 2, 0}, {15, 3, 1, 1, 1, 1}, 32, 16, 1)},
      {cpu::Method::Direct,
       convolution_along(2, {3, 2, 1, 2, 2, 0}, {301, 5, 2, 1, 3, 2}, 6, 10, 2)},
      {cpu::Method::Direct,
       convolution_along(1, {2, 3, 1, 1, 1, 1}, {1203, 9, 1, 1, 4, 4}, 1, 4, 1)},
      {Depthwise, square(2, {9, 3, 1, 1, 1, 1}, 16, 16, 16)}};
  for (const auto& [method, shape] : cases) {
    const bool lacks_tiles = method == cpu::Method::Direct && cpu::best_tiles() == nullptr;
    EXPECT_EQ(cpu::method_for(shape), lacks_tiles ? Onednn : method) << to_text(shape);
    check_passes(device(), shape, &Stream::convolve);
  }
}

TEST_P(ConvolutionOps, NarrowAndDepthwiseLayersTakeAnyWindow) {
  for (int trial = 0; trial < 40; ++trial) {
    Random random(trial, "shape");
    const bool depthwise = trial % 2 == 0;
    const auto axis = [&](Index strides, Index dilations) {
      Axis made{0,
                1 + random.below(5),
                1 + random.below(strides),
                1 + random.below(dilations),
                random.below(7),
                random.below(4)};
      made.length = made.span() + random.below(9);
      return made;
    };
    const Axis down = axis(depthwise ? 2 : 1, 3);
    const Axis across = axis(4, depthwise ? 3 : 1);
    const Index groups = depthwise ? 2 + random.below(18) : 1 + random.below(3);
    const Index inputs = groups * (depthwise ? 1 : 1 + random.below(9));
    const Index outputs = groups * (depthwise ? 1 : 1 + random.below(9));
    check_passes(device(), convolution_along(2, down, across, inputs, outputs, groups),
                 &Stream::convolve);
  }
}

void check_winograd(const Convolution& shape) {
  cpu::Workspace room;
  cpu::Workspace packing;
  const auto run = [&](Stream&, const ConvolutionPass& pass, const float* a, const float* b,
                       float* to) {
    cpu::winograd::run(pass.product, pass.shape, a, b, to, room, packing);
  };
  CpuDevice device;
  check_passes(device, shape, run, false);
}

TEST(Winograd, TakesSeveralPanelsOfChannels) {
  check_winograd(square(1, {4, 3, 1, 1, 1, 1}, 72, 136));  // in tiles of 2 × 2
  check_winograd({2, 1516, 28, 104, 8, 4});                // in several blocks
}

TEST(Winograd, TakesAnyEdgesPaddingAndDilation) {
  for (int trial = 0; trial < 30; ++trial) {
    Random random(trial, "shape");
    const auto axis = [&] {
      const Index dilation = 1 + random.below(3);
      return Axis{
          2 * dilation + 1 + random.below(9), 3, 1, dilation, random.below(4), random.below(4)};
    };
    const Axis down = axis();
    const Axis across = axis();
    const Index stride = 1 + random.below(4);
    check_winograd(convolution_along(1 + trial % 2, down, across, 8, 16, 1));
    Axis shorter = down;
    shorter.kernel = 1 + trial % 2;
    check_winograd(convolution_along(2, shorter, across, 16, 8, 1));
    check_winograd({2, stride * (2 + random.below(12)), 8, 8, 2 * stride, stride});
  }
}

TEST(Layers, ParametersHavePyTorchsShapesAndBounds) {
  Graph graph(Graph::Mode::Training);
  const Builder net(graph);
  const Sizes kernel{2, 4};
  const Value same =
      conv(net / "a", graph.input({2, 5, 7, 4}),
           {.channels = 6, .kernel = kernel, .padding = same_padding(kernel), .groups = 2});
  EXPECT_EQ(same.shape(), (Shape{2, 5, 7, 6}));
  const Value up = conv_transpose(net / "b", graph.input({2, 5, 4}),
                                  {.channels = 8, .kernel = 8, .stride = 2, .bias = false}, 1);
  EXPECT_EQ(up.shape(), (Shape{2, 17, 8}));
  linear(net / "c", same, 3, false);

  std::vector<std::tuple<std::string, Shape, double>> got;
  for (const Parameter& p : graph.parameters().all()) got.emplace_back(p.name, p.shape, p.bound);
  EXPECT_EQ(got, (decltype(got){{"a.weight", {6, 2, 4, 2}, 0.25},
                                {"a.bias", {6}, 0.25},
                                {"b.weight", {4, 8, 8}, 0.125},
                                {"c.weight", {3, 6}, 1 / std::sqrt(6.0)}}));
}

TEST(Layers, ImpossibleConvolutionsAreRefusedWithTheReason) {
  const auto refusal = [](const ConvOptions& options) {
    Graph graph(Graph::Mode::Inference);
    return message_of<InputError>([&] {
      conv(Builder(graph), graph.input({1, 2, 9, 4}), options);
    });
  };
  EXPECT_TRUE(contains(refusal({.channels = 4, .kernel = 3}), "spans 3, but there are only 2"));
  EXPECT_TRUE(contains(refusal({.channels = 4, .stride = 0}), "of at least 1"));
  EXPECT_TRUE(contains(refusal({.channels = 3, .groups = 3}), "4 channels into 3 groups"));
  EXPECT_TRUE(contains(refusal({.channels = 3, .groups = 2}), "3 channels into 2 groups"));
}

}  // namespace
}  // namespace tutti::test
