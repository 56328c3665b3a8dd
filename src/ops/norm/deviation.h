// The level of each waveform.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// The unbiased standard deviation over time of the channel mean of x [examples, time, channels],
/// as [examples]. That of a single sample is zero, and a deviation of zero has no gradient. In a
/// stream, `x` must be the model's input; a live one guesses, and needs the rate for that.
Value deviation(Value x, Index sample_rate = 16000);

}  // namespace tutti::ops
