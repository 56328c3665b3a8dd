// The sum of two tensors of one shape.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace tutti {

Value add(Value a, Value b);

/// relu(sum) in one pass, if `add` gave `sum`.
std::optional<Value> fuse_relu_with_add(Value sum);

}  // namespace tutti
