// What the recurrent operations share: their sizes, and the loop over time.
#pragma once

#include "graph/pass.h"
#include "ops/sequence/lstm.h"
#include "ops/sequence/time_loop_kernels.h"
#include "ops/shape/flatten_kernels.h"

namespace tutti::ops {

struct TimeLoop {
  Index examples, time, width;
  Direction direction;
  /// The states before the first step; none for zeros.
  std::vector<Value> start;

  TimeStep first_step() const { return {time, width, direction == Direction::Backward}; }

  float* zero_state(Pass& pass) const {
    return pass.zeroed(pass.scratch(examples * width), examples * width);
  }

  const float* first_state(Pass& pass, std::size_t which) const {
    return start.empty() ? zero_state(pass) : pass.read(start[which]);
  }

  /// Whether a GPU takes all steps in one launch. It does if the weight fits the cache of one
  /// multiprocessor; a wider one is better read once for all examples, with a launch for each step.
  bool in_one_launch(const Pass& pass, Value weight) const {
    return pass.traits().gpu_kernels && bytes_of<float>(weight.count()) <= Index{256} << 10;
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
      return pass.run(AllTimeSteps<Step>{kernel, matrix.data, static_cast<int>(inputs),
                                         static_cast<int>(outputs)},
                      examples);
    }
    const auto multiply = [&] {
      const auto [from, to, accumulate] = kernel.product();
      pass.stream().gemm({examples,
                          outputs,
                          inputs,
                          {from.first, from.stride},
                          matrix,
                          {to.first, to.stride},
                          accumulate});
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
    if (!weight.needs_gradient()) return;
    pass.stream().gemm({.m = weight.extent(0),
                        .n = width,
                        .k = examples * time,
                        .a = {d_gates, weight.extent(0), true},
                        .b = {shifted, width},
                        .c = {pass.input_gradient(weight), width}});
  }
};

}  // namespace tutti::ops
