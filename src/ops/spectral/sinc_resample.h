// Doubles and halves the rate of x [examples, time, channels], with a windowed sinc of 112 taps.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

Value double_rate(Value x);

/// An odd length is first padded with a zero.
Value halve_rate(Value x);

}  // namespace tutti::ops
