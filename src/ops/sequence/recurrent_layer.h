// One LSTM or GRU layer in one direction: the projection of its input, and its loop
// along an axis. Along another than time it streams in either direction.
#pragma once

#include "ops/sequence/lstm.h"

namespace tutti::ops {

enum class Cell { Lstm, Gru };

constexpr Index gates_of(Cell cell) { return cell == Cell::Lstm ? 4 : 3; }

/// In PyTorch's layout.
struct RecurrentWeights {
  Value input_weight, hidden_weight, input_bias, hidden_bias;
};

Value recurrent_layer(Cell cell, Value x, const RecurrentWeights& weights, Direction direction,
                      Index axis = 1);

}  // namespace tutti::ops
