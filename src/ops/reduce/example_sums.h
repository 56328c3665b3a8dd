// Steps that losses share: from values for each pixel, to sums for each example, to ratios.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// From floats [examples, places, k] to doubles [examples, k].
Value example_sums(Value terms);

/// From doubles [1, 2k] to [1, 1]: the mean over pairs (a, b) of (a + smooth) / (b + smooth), or
/// with `complement`, of one less that. A pair with nothing below the line gives zero.
struct RatioOptions {
  double smooth = 0;
  bool complement = false;
};
Value mean_ratio(Value pairs, const RatioOptions& options = {});

/// One example of `x`, as a batch of one.
Value take_example(Value x, Index example);

}  // namespace tutti::ops
