// Cuts a tensor along one axis, or pads it with zeros.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// Takes `front` places off the start of the axis, and `back` off its end. A negative number pads.
Value crop(Value x, Index axis, Index front, Index back);
inline Value pad(Value x, Index axis, Index before, Index after) {
  return crop(x, axis, -before, -after);
}
/// Of an axis whose extent is fixed.
inline Value slice(Value x, Index axis, Range places) {
  return crop(x, axis, places.first, x.extent(static_cast<int>(axis)) - places.end());
}

/// Cuts or pads the end of time.
Value resize_time(Value x, Length length);
/// The same where `x` is never the shorter, which costs a stream nothing.
Value cut_time(Value x, Length length);

}  // namespace tutti::ops
