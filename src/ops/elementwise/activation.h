// Biases and activations. ReLU and GLU fuse with an add_bias before them, and ReLU with an add on
// either side too, so that each costs one pass over memory in each direction.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace tutti::ops {

/// `bias` has one value for each channel.
Value add_bias(Value x, Value bias);

Value relu(Value x);
/// `slope` is at least 0.
Value leaky_relu(Value x, float slope = 0.01F);
Value sigmoid(Value x);
Value tanh(Value x);

/// The first half of the channels times the sigmoid of the second.
Value glu(Value x);

/// For an operation that would take in a ReLU: what gave `y`, if it is relu(add_bias(x, bias)).
struct ReluInput {
  Value x, bias;
};
std::optional<ReluInput> relu_input_of(Value y);

/// a + b in one pass with the ReLU that gave `a`, if one did.
std::optional<Value> fuse_add_with_relu(Value a, Value b);

}  // namespace tutti::ops
