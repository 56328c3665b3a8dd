#include "ops/sequence/gru.h"

#include "graph/pass.h"
#include "ops/reduce/column_sums.h"
#include "ops/sequence/gru_kernels.h"
#include "ops/sequence/time_loop.h"

namespace tutti::ops {
namespace {

struct Gru : TimeLoop {
  static constexpr const char* kName = "gru";
  Value projected, weight, bias, y, gates;

  void forward(Pass& pass) const {
    float* hidden = pass.write(y);
    const GruStep kernel{
        first_step(),    pass.read(projected),           pass.scratch(examples * 3 * width),
        pass.read(bias), {first_state(pass, 0), hidden}, pass.write(gates),
        hidden};
    // On the CPU, transposing once takes a quarter off each step's product of a few rows. A stream
    // may have too few steps to repay it.
    run_steps(pass, kernel, weight,
              start.empty() || in_one_launch(pass, weight)
                  ? transposed(pass, weight)
                  : Matrix<const float>{pass.read(weight), width, true});
  }

  void backward(Pass& pass) const {
    float* d_recurrent = pass.scratch(projected.count());
    float* shifted = pass.scratch(y.count());
    const GruStepBackward kernel{
        first_step(),     pass.read(gates), {zero_state(pass), pass.read(y)},
        pass.gradient(y), zero_state(pass), pass.input_gradient(projected),
        d_recurrent,      shifted};
    run_steps(pass, kernel, weight, {pass.read(weight), width});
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

}  // namespace tutti::ops
