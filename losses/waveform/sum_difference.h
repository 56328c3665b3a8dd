// The mid and side signals of stereo.
#pragma once

#include "graph/graph.h"

namespace tutti::losses {

/// From [examples, time, 2] to [examples · 2, time, 1]: left + right, then left − right.
Value sum_difference_signals(Value x);

}  // namespace tutti::losses
