// What the recurrent operations share: their sizes, and the loop over time.
#pragma once

#include "graph/pass.h"
#include "ops/sequence/lstm.h"
#include "ops/sequence/time_loop_kernels.h"
#include "ops/shape/flatten_kernels.h"

namespace tutti::ops {

struct TimeLoop {
  /// `projected` has all gates as its channels, and is visited along `axis`.
  TimeLoop(Value projected, Index axis, Index hidden, Direction way, std::vector<Value> states)
      : time(projected.shape()[axis]),
        examples(projected.count() / projected.extent(-1) / time),
        width(hidden),
        direction(way),
        start(std::move(states)),
        shape_(projected.shape()) {
    inner = element_count({shape_.begin() + axis + 1, shape_.end() - 1});
  }

  Index time, examples, inner, width;
  Direction direction;
  /// The states before the first step; none for zeros.
  std::vector<Value> start;

  Shape shape_with(Index gates) const {
    Shape shape = shape_;
    shape.back() = gates * width;
    return shape;
  }

  TimeStep first_step() const {
    return {time, inner, Divisor(inner), width, direction == Direction::Backward};
  }

  float* zero_state(Pass& pass) const {
    return pass.zeroed(pass.scratch(examples * width), examples * width);
  }

  const float* first_state(Pass& pass, std::size_t which) const {
    return start.empty() ? zero_state(pass) : pass.read(start[which]);
  }

  /// Whether a GPU takes all steps in one launch. It does if the weight fits the cache of one
  /// multiprocessor, where each example reads it. A wider one, or one that very many would read, is
  /// better read once for all, with a launch for each step.
  bool in_one_launch(const Pass& pass, Value weight) const {
    const Index bytes = bytes_of<float>(weight.count());
    return pass.traits().gpu_kernels && bytes <= Index{256} << 10 &&
           examples * bytes <= Index{128} << 20;
  }

  /// [width, gates·width].
  Matrix<const float> transposed(Pass& pass, Value weight) const {
    const Extent extent(width, weight.extent(0));
    float* copy = pass.scratch(extent.count());
    pass.run(TransposeExamples{pass.read(weight), copy, extent.rows, extent.columns}, extent);
    return {copy, extent.columns};
  }

  /// Runs `kernel` for every step, with the products between. `matrix` is `weight` as they take it;
  /// for one launch, it must lie that way in memory.
  template <class Step>
  void run_steps(Pass& pass, Step kernel, Value weight, const Matrix<const float>& matrix) const {
    const Index inputs = Step::kForward ? width : weight.extent(0);
    const Index outputs = weight.count() / inputs;
    if (in_one_launch(pass, weight)) {
      const auto [from, to] = std::array{static_cast<int>(inputs), static_cast<int>(outputs)};
      using Small = AllTimeSteps<Step, kSmallTeam>;
      if (weight.extent(0) <= Small::kMostOutputs)
        return pass.run(Small{kernel, matrix.data, from, to}, examples);
      return pass.run(AllTimeSteps<Step, kLargeTeam>{kernel, matrix.data, from, to}, examples);
    }
    const auto multiply = [&] {
      const auto [from, to, accumulate] = kernel.product();
      const Index batch = inner == 1 ? 1 : examples / inner;
      pass.stream().gemm({examples / batch, outputs, inputs, matrices(from), matrix, matrices(to),
                          accumulate, batch});
    };
    for (Index i = 0; i < time; ++i) {
      kernel.step.number = Step::kForward ? i : time - 1 - i;
      if (Step::kForward) multiply();
      pass.run(kernel, {examples, width});
      if (!Step::kForward && kernel.step.number > 0) multiply();
    }
  }

  /// One product over all steps. `shifted` holds the hidden state that each step began with.
  void weight_gradient(Pass& pass, Value weight, const float* d_gates, const float* shifted) const {
    if (!pass.needs_gradient(weight)) return;
    pass.stream().gemm({.m = weight.extent(0),
                        .n = width,
                        .k = examples * time,
                        .a = {d_gates, weight.extent(0), true},
                        .b = {shifted, width},
                        .c = {pass.input_gradient(weight), width}});
  }

 private:
  template <class T>
  Matrix<T> matrices(const ExampleRows<T>& rows) const {
    if (inner == 1) return {rows.first, rows.stride + rows.gap};
    return {rows.first, rows.stride, false, inner * rows.stride + rows.gap};
  }

  Shape shape_;
};

}  // namespace tutti::ops
