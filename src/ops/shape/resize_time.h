// Cuts or zero-pads the end of a sequence.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// `x` is [examples, time, channels].
Value resize_time(Value x, Length length);

/// The same where `x` is never the shorter, which costs a stream nothing.
Value cut_time(Value x, Length length);

}  // namespace tutti::ops
