// Scales each example of x [examples, ...] by its own level, from `levels` [examples].
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// x·(level + offset).
Value multiply_by_level(Value x, Value levels, float offset = 0);

/// x / (level + offset).
Value divide_by_level(Value x, Value levels, float offset);

}  // namespace tutti::ops
