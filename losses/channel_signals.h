// Makes a signal of its own from each channel, for the losses that work along time.
#pragma once

#include "graph/graph.h"

namespace tutti {

/// From [examples, time, channels] to [examples · channels, time, 1].
Value channel_signals(Value x);

/// The same for stereo, but gives left + right and left − right.
Value sum_difference_signals(Value x);

}  // namespace tutti
