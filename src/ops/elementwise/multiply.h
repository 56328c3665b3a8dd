// The product of two tensors, value by value.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// The shapes are equal, or one has a single channel, which multiplies all those of the other.
Value multiply(Value a, Value b);

}  // namespace tutti::ops
