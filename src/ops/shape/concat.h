// Joins two tensors along an axis, by default their channels.
#pragma once

#include <array>

#include "graph/graph.h"

namespace tutti::ops {

Value concat(Value a, Value b, Index axis = -1);

/// Takes channels from the two by turns, starting with `a`.
Value interleave(Value a, Value b);

/// The two that gave `y`, if it is their channels side by side.
std::optional<std::array<Value, 2>> joined_channels_of(Value y);

}  // namespace tutti::ops
