#include "ops/gru.h"

#include "graph/pass.h"
#include "ops/column_sums.h"
#include "ops/flatten_kernels.h"
#include "ops/gru_kernels.h"
#include "ops/time_loop.h"

namespace tutti {
namespace {

struct Gru : TimeLoop {
  static constexpr const char* kName = "gru";
  Value projected, weight, bias, y, gates;

  GruState state_before(Index step, const float* first, const float* hidden) const {
    if (step == 0) return {first, width};
    return {hidden + position(step - 1) * width, time * width};
  }

  Matrix<const float> recurrent_weight(Pass& pass) const {
    if (!start.empty()) return {pass.read(weight), width, true};
    // On the CPU, transposing once takes a quarter off each step's product of a few rows. A stream
    // may have too few steps to repay it.
    float* transposed = pass.scratch(weight.count());
    pass.run(TransposeExamples{pass.read(weight), transposed, width, 3 * width},
             {width, 3 * width});
    return {transposed, 3 * width};
  }

  void forward(Pass& pass) const {
    const float* input = pass.read(projected);
    const float* b = pass.read(bias);
    float* hidden = pass.write(y);
    float* saved_gates = pass.write(gates);
    float* recurrent = pass.scratch(examples * 3 * width);
    const float* first = first_state(pass, 0);
    const Matrix<const float> w = recurrent_weight(pass);
    for (Index step = 0; step < time; ++step) {
      const Index at = position(step) * width;
      const GruState previous = state_before(step, first, hidden);
      pass.stream().gemm({.m = examples,
                          .n = 3 * width,
                          .k = width,
                          .a = {previous.hidden, previous.stride},
                          .b = w,
                          .c = {recurrent, 3 * width}});
      pass.run(GruStep{input + 3 * at, recurrent, b, previous, saved_gates + 4 * at, hidden + at,
                       time, width},
               {examples, width});
    }
  }

  void backward(Pass& pass) const {
    const float* w = pass.read(weight);
    const float* hidden = pass.read(y);
    const float* saved_gates = pass.read(gates);
    const float* dy = pass.gradient(y);
    float* d_projected = pass.input_gradient(projected);
    float* d_recurrent = pass.scratch(projected.count());
    float* shifted = pass.scratch(y.count());
    float* d_hidden = zero_state(pass);
    const float* zeros = zero_state(pass);
    for (Index step = time - 1; step >= 0; --step) {
      const Index at = position(step) * width;
      pass.run(GruStepBackward{saved_gates + 4 * at, state_before(step, zeros, hidden), dy + at,
                               d_hidden, d_projected + 3 * at, d_recurrent + 3 * at, shifted + at,
                               time, width},
               {examples, width});
      if (step == 0) break;
      pass.stream().gemm({.m = examples,
                          .n = width,
                          .k = 3 * width,
                          .a = {d_recurrent + 3 * at, time * 3 * width},
                          .b = {w, width},
                          .c = {d_hidden, width},
                          .accumulate = true});
    }
    if (bias.needs_gradient()) {
      sum_columns(pass, SumColumns{d_recurrent, 3 * width}, examples * time, 3 * width,
                  pass.input_gradient(bias));
    }
    weight_gradient(pass, weight, d_recurrent, shifted);
  }
};

Value add_gru(Value projected, Value weight, Value bias, Direction direction,
              const std::vector<Value>& start) {
  const Index examples = projected.extent(0);
  const Index time = projected.extent(1);
  const Index width = weight.extent(1);
  expect_shapes(weight.extent(0) == 3 * width && projected.extent(2) == 3 * width &&
                    bias.count() == 3 * width,
                Gru::kName, {projected, weight, bias});
  Graph& graph = projected.graph();
  const Value y = graph.tensor({examples, time, width});
  const Value gates = graph.tensor({examples, time, 4 * width});
  std::vector<Value> inputs{projected, weight, bias};
  inputs.insert(inputs.end(), start.begin(), start.end());
  graph.add(Gru{{examples, time, width, direction, start}, projected, weight, bias, y, gates},
            inputs, {y, gates});
  return y;
}

}  // namespace

Value gru_recurrence(Value projected, Value weight, Value bias, Direction direction) {
  return add_gru(projected, weight, bias, direction, {});
}

Value continue_gru(Value projected, Value weight, Value bias, Value hidden) {
  return add_gru(projected, weight, bias, Direction::Forward, {hidden});
}

}  // namespace tutti
