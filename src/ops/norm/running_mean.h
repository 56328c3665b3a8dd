// The mean of a sequence so far, which forgets the past.
#pragma once

#include "graph/translation.h"

namespace tutti::ops {

/// For each channel of x [examples, time, channels], the mean up to and with each frame. A frame's
/// weight falls by a factor of e in `memory` frames. In a stream, `x` must have no delay.
Value running_mean(Value x, double memory);

/// The same for a block of a stream, from a state of its own.
Value continue_running_mean(Streaming& stream, Value block, double memory);

}  // namespace tutti::ops
