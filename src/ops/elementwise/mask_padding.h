// Zeroes each example beyond its own length.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// `x` is [examples, time, 1], and `lengths` [examples] holds whole numbers of samples.
Value mask_padding(Value x, Value lengths);

}  // namespace tutti::ops
