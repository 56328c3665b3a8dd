// The time loop of one LSTM layer, in one direction. The input's projection stays outside the loop.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

enum class Direction { Forward, Backward };

/// `projected` is [..., 4·hidden] with biases added, and has its steps along `axis`. Its gates are
/// in PyTorch's order: input, forget, cell, output. `weight` is [4·hidden, hidden]. The state
/// starts at zero.
Value lstm_recurrence(Value projected, Value weight, Direction direction, Index axis = 1);

/// For inference: goes on from states of [examples, 1, ..., hidden]. Gives both of them at every
/// step.
std::vector<Value> continue_lstm(Value projected, Value weight, Value hidden, Value cell);

}  // namespace tutti::ops
