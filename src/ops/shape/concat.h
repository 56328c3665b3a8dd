// Joins two tensors along an axis, by default their channels.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

Value concat(Value a, Value b, Index axis = -1);

/// Takes channels from the two by turns, starting with `a`.
Value interleave(Value a, Value b);

}  // namespace tutti::ops
