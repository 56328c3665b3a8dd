#include "ops/sequence/gru.h"

#include "graph/pass.h"
#include "ops/elementwise/activation.h"
#include "ops/reduce/column_sums.h"
#include "ops/sequence/gru_kernels.h"
#include "ops/sequence/time_loop.h"

namespace tutti::ops {
namespace {

struct Gru : TimeLoop {
  static constexpr const char* kName = "gru";
  Value projected, input_bias, weight, bias, y, gates;

  void forward(Pass& pass) const {
    float* hidden = pass.write(y);
    const GruStep kernel{first_step(),          pass.read(projected),
                         pass.read(input_bias), pass.scratch(examples * 3 * width),
                         pass.read(bias),       {first_state(pass, 0), hidden},
                         pass.write(gates),     hidden};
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
    float* d_projected = pass.input_gradient(projected);
    const GruStepBackward kernel{
        first_step(),     pass.read(gates), {zero_state(pass), pass.read(y)},
        pass.gradient(y), zero_state(pass), d_projected,
        d_recurrent,      shifted};
    run_steps(pass, kernel, weight, {pass.read(weight), width});
    for (const auto& [which, gradient] :
         {std::pair(input_bias, d_projected), {bias, d_recurrent}}) {
      if (!pass.needs_gradient(which)) continue;
      sum_columns(pass, SumColumns{gradient, 3 * width}, examples * time, 3 * width,
                  pass.input_gradient(which));
    }
    weight_gradient(pass, weight, d_recurrent, shifted);
  }
};

Value add_gru(Value projected, Value weight, Value bias, Direction direction, Index axis,
              const std::vector<Value>& start) {
  const TimeLoop loop(projected, axis, weight.extent(1), direction, start);
  const Index size = 3 * loop.width;
  expect_shapes(weight.extent(0) == size && projected.extent(-1) == size && bias.count() == size,
                Gru::kName, {projected, weight, bias});
  Graph& graph = projected.graph();
  const std::optional<BiasedInput> fused = bias_input_of(projected);
  const auto [x, input_bias] =
      fused ? *fused : BiasedInput{projected, graph.constant(std::vector<float>(size))};
  const Value y = graph.tensor(loop.shape_with(1));
  const Value gates = graph.tensor(loop.shape_with(4));
  std::vector<Value> inputs{x, weight, bias, input_bias};
  inputs.insert(inputs.end(), start.begin(), start.end());
  graph.add(Gru{loop, x, input_bias, weight, bias, y, gates}, inputs, {y, gates});
  return y;
}

}  // namespace

Value gru_recurrence(Value projected, Value weight, Value bias, Direction direction, Index axis) {
  return add_gru(projected, weight, bias, direction, axis, {});
}

Value continue_gru(Value projected, Value weight, Value bias, Value hidden) {
  return add_gru(projected, weight, bias, Direction::Forward, 1, {hidden});
}

}  // namespace tutti::ops
