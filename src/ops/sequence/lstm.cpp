#include "ops/sequence/lstm.h"

#include "graph/pass.h"
#include "ops/sequence/lstm_kernels.h"
#include "ops/sequence/time_loop.h"

namespace tutti::ops {
namespace {

struct Lstm : TimeLoop {
  static constexpr const char* kName = "lstm";
  Value projected, weight, y, gates, cells;

  void forward(Pass& pass) const {
    float* hidden = pass.write(y);
    float* cell = pass.write(cells);
    const LstmStep kernel{first_step(),
                          pass.read(projected),
                          pass.scratch(examples * 4 * width),
                          {first_state(pass, 0), hidden},
                          {first_state(pass, 1), cell},
                          pass.write(gates),
                          cell,
                          hidden};
    run_steps(pass, kernel, weight,
              in_one_launch(pass, weight) ? transposed(pass, weight)
                                          : Matrix<const float>{pass.read(weight), width, true});
  }

  void backward(Pass& pass) const {
    const float* cell = pass.read(cells);
    const float* zeros = zero_state(pass);
    float* d_gates = pass.input_gradient(projected);
    float* shifted = pass.scratch(y.count());
    const LstmStepBackward kernel{first_step(),
                                  pass.read(gates),
                                  cell,
                                  {zeros, pass.read(y)},
                                  {zeros, cell},
                                  pass.gradient(y),
                                  zero_state(pass),
                                  zero_state(pass),
                                  d_gates,
                                  shifted};
    run_steps(pass, kernel, weight, {pass.read(weight), width});
    weight_gradient(pass, weight, d_gates, shifted);
  }
};

std::vector<Value> add_lstm(Value projected, Value weight, Direction direction, Index axis,
                            const std::vector<Value>& start) {
  const TimeLoop loop(projected, axis, weight.extent(1), direction, start);
  expect_shapes(weight.extent(0) == 4 * loop.width && projected.extent(-1) == 4 * loop.width,
                Lstm::kName, {projected, weight});
  Graph& graph = projected.graph();
  const Value y = graph.tensor(loop.shape_with(1));
  const Value gates = graph.tensor(projected.shape());
  const Value cells = graph.tensor(y.shape());
  std::vector<Value> inputs{projected, weight};
  inputs.insert(inputs.end(), start.begin(), start.end());
  graph.add(Lstm{loop, projected, weight, y, gates, cells}, inputs, {y, gates, cells});
  return {y, cells};
}

}  // namespace

Value lstm_recurrence(Value projected, Value weight, Direction direction, Index axis) {
  return add_lstm(projected, weight, direction, axis, {}).front();
}

std::vector<Value> continue_lstm(Value projected, Value weight, Value hidden, Value cell) {
  return add_lstm(projected, weight, Direction::Forward, 1, {hidden, cell});
}

}  // namespace tutti::ops
