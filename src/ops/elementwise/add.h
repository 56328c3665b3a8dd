// The sum of two tensors. Where they are floats of one shape, it fuses with a ReLU on either side.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace tutti::ops {

Value add(Value a, Value b);

/// Stands for a + b in an operation that adds them itself. It has no memory, and lets both terms
/// share one gradient.
Value unwritten_sum(Value a, Value b);

/// relu(sum) in one pass, if `add` gave `sum`. It takes in a batch norm that gave a term.
std::optional<Value> fuse_relu_with_add(Value sum);

}  // namespace tutti::ops
