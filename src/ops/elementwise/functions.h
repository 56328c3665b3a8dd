// Functions of each value, beside the activations that fuse with their neighbours.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// x·sigmoid(x).
Value silu(Value x);
/// The exact form, with the normal distribution function.
Value gelu(Value x);
/// It saturates beyond ±87.
Value exp(Value x);
Value sin(Value x);
Value cos(Value x);
Value abs(Value x);
Value square(Value x);
/// 1 / sqrt(x).
Value rsqrt(Value x);
/// A negative `x` gives NaN, unless the exponent is whole.
Value power(Value x, float exponent);

// These three take doubles too.
Value log(Value x);
Value at_least(Value x, double floor);
/// x·factor + offset.
Value scale_shift(Value x, double factor, double offset);

}  // namespace tutti::ops
