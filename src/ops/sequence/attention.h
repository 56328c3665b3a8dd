// Scaled dot-product attention in which each step sees only itself and the steps before.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// All are [examples, time, channels], and each head takes its own run of channels. Time grows
/// with the square of the length, but memory only with the length.
Value attend_causally(Value queries, Value keys, Value values, Index heads);

}  // namespace tutti::ops
