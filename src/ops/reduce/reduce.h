// Sums and means over axes.
#pragma once

#include "graph/pass.h"

namespace tutti::ops {

/// The axes stay, with one value each.
Value sum(Value x, std::vector<Index> axes);
Value mean(Value x, std::vector<Index> axes);

/// For losses, which go on in doubles [examples, 1]: the sum of each example's values, and of their
/// products.
Value example_total(Value x);
Value example_dot(Value a, Value b);

/// Writes `factor` times the sums that shrink `shape` to `reduced`, which has the same rank.
void sum_into(Pass& pass, const float* x, const Shape& shape, float* sums, const Shape& reduced,
              float factor = 1);

}  // namespace tutti::ops
