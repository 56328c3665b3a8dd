// Biases and activations. ReLU and GLU fuse with an add_bias before them, and ReLU with an add too,
// so that both cost one pass over memory in each direction.
#pragma once

#include "graph/graph.h"

namespace tutti {

/// `bias` has one value for each channel.
Value add_bias(Value x, Value bias);

Value relu(Value x);
/// `slope` is at least 0.
Value leaky_relu(Value x, float slope = 0.01F);
Value sigmoid(Value x);
Value tanh(Value x);

/// The first half of the channels times the sigmoid of the second.
Value glu(Value x);

}  // namespace tutti
