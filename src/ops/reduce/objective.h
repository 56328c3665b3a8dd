// The root of a backward pass: a weighted sum of loss terms.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace tutti::ops {

struct WeightRamp {
  /// One float: at 0 the weights are `start`, and at 1 the objective's own.
  Value progress;
  std::vector<double> start;
};

/// Lines up the doubles of `parts` in one kept vector, and makes the graph minimise that vector's
/// dot product with `weights`. `phases` says which phase minimises each part, with -1 for none;
/// without them, the first takes all.
Value objective(const std::vector<Value>& parts, std::vector<double> weights,
                std::optional<WeightRamp> ramp = {}, std::vector<int> phases = {});

}  // namespace tutti::ops
