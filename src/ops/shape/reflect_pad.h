// Extends a waveform by its mirror image at both ends.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// `x` is [examples, time, 1], and longer than `padding`. The end samples are not repeated.
Value reflect_pad(Value x, Index padding);

}  // namespace tutti::ops
