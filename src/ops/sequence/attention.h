// Scaled dot-product attention, and the softmax.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

struct AttentionOptions {
  /// Each takes its own run of channels.
  Index heads = 1;
  /// Whether a step sees only itself and the steps before.
  bool causal = true;
  /// Along another than time, it streams.
  Index axis = 1;
};

/// All have one shape. Time grows with the square of the axis's length, but memory only with the
/// length.
Value attend(Value queries, Value keys, Value values, const AttentionOptions& options);

Value softmax(Value x, Index axis);

}  // namespace tutti::ops
