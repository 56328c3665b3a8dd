// A linear map of the channels.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// x [..., inputs] times the transpose of weight [outputs, inputs], which may have axes of 1
/// between.
Value matmul(Value x, Value weight);

/// The same along any axis but that of time.
Value matmul(Value x, Value weight, Index axis);

}  // namespace tutti::ops
