// The same values in another shape, or with their axes in another order.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// Keeps the axes before `first`, and gives the rest the shape `tail`, in which one extent may be
/// -1. It shares the memory of `x`.
Value reshape(Value x, Index first, Shape tail);
/// The same for all axes.
inline Value view(Value x, Shape shape) { return reshape(x, 0, std::move(shape)); }

/// Axis i of the result is axis `order[i]` of `x`. It is a view where only axes of one value move.
Value permute(Value x, const std::vector<Index>& order);
/// The others keep their order.
Value move_axis(Value x, Index from, Index to);

}  // namespace tutti::ops
