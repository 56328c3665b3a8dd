#include "ops/lstm.h"

#include "graph/pass.h"
#include "ops/lstm_kernels.h"
#include "ops/time_loop.h"

namespace tutti {
namespace {

struct Lstm : TimeLoop {
  static constexpr const char* kName = "lstm";
  Value projected, weight, y, gates, cells;

  LstmState state_before(Index step, const LstmState& first, const float* hidden,
                         const float* cell) const {
    if (step == 0) return first;
    const Index at = position(step - 1) * width;
    return {hidden + at, cell + at, time * width};
  }

  void forward(Pass& pass) const {
    const float* input = pass.read(projected);
    const float* w = pass.read(weight);
    float* hidden = pass.write(y);
    float* saved_gates = pass.write(gates);
    float* cell = pass.write(cells);
    float* recurrent = pass.scratch(examples * 4 * width);
    const LstmState first{first_state(pass, 0), first_state(pass, 1), width};
    for (Index step = 0; step < time; ++step) {
      const Index at = position(step) * width;
      const LstmState previous = state_before(step, first, hidden, cell);
      pass.stream().gemm({.m = examples,
                          .n = 4 * width,
                          .k = width,
                          .a = {previous.hidden, previous.stride},
                          .b = {w, width, true},
                          .c = {recurrent, 4 * width}});
      pass.run(LstmStep{input + 4 * at, recurrent, previous, saved_gates + 4 * at, cell + at,
                        hidden + at, time, width},
               {examples, width});
    }
  }

  void backward(Pass& pass) const {
    const float* w = pass.read(weight);
    const float* hidden = pass.read(y);
    const float* saved_gates = pass.read(gates);
    const float* cell = pass.read(cells);
    const float* dy = pass.gradient(y);
    float* d_gates = pass.input_gradient(projected);
    float* shifted = pass.scratch(y.count());
    float* d_hidden = zero_state(pass);
    float* d_cell = zero_state(pass);
    const float* zeros = zero_state(pass);
    const LstmState first{zeros, zeros, width};
    for (Index step = time - 1; step >= 0; --step) {
      const Index at = position(step) * width;
      pass.run(
          LstmStepBackward{saved_gates + 4 * at, cell + at, state_before(step, first, hidden, cell),
                           dy + at, d_hidden, d_cell, d_gates + 4 * at, shifted + at, time, width},
          {examples, width});
      if (step == 0) break;
      pass.stream().gemm({.m = examples,
                          .n = width,
                          .k = 4 * width,
                          .a = {d_gates + 4 * at, time * 4 * width},
                          .b = {w, width},
                          .c = {d_hidden, width}});
    }
    weight_gradient(pass, weight, d_gates, shifted);
  }
};

std::vector<Value> add_lstm(Value projected, Value weight, Direction direction,
                            const std::vector<Value>& start) {
  const Index examples = projected.extent(0);
  const Index time = projected.extent(1);
  const Index width = weight.extent(1);
  expect_shapes(weight.extent(0) == 4 * width && projected.extent(2) == 4 * width, Lstm::kName,
                {projected, weight});
  Graph& graph = projected.graph();
  const Value y = graph.tensor({examples, time, width});
  const Value gates = graph.tensor(projected.shape());
  const Value cells = graph.tensor(y.shape());
  std::vector<Value> inputs{projected, weight};
  inputs.insert(inputs.end(), start.begin(), start.end());
  graph.add(Lstm{{examples, time, width, direction, start}, projected, weight, y, gates, cells},
            inputs, {y, gates, cells});
  return {y, cells};
}

}  // namespace

Value lstm_recurrence(Value projected, Value weight, Direction direction) {
  return add_lstm(projected, weight, direction, {}).front();
}

std::vector<Value> continue_lstm(Value projected, Value weight, Value hidden, Value cell) {
  return add_lstm(projected, weight, Direction::Forward, {hidden, cell});
}

}  // namespace tutti
