// Layer normalisation, all but its bias.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// Gives the channels at each place a mean of 0 and a variance of 1, and multiplies them by
/// `gains`.
Value layer_norm(Value x, Value gains, double eps);

}  // namespace tutti::ops
