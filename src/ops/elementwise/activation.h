// Biases and activations. The ReLUs and GLU fuse with an add_bias before them, and ReLU with an add
// on either side too, so that each costs one pass over memory in each direction.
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

struct BiasedInput {
  Value x, bias;
};
/// For an operation that would take them in: what gave `y`, if it is add_bias(x, bias), or the ReLU
/// of that.
std::optional<BiasedInput> bias_input_of(Value y);
std::optional<BiasedInput> relu_input_of(Value y);

/// a + b in one pass with the ReLU that gave `a`, if one did.
std::optional<Value> fuse_add_with_relu(Value a, Value b);

}  // namespace tutti::ops
