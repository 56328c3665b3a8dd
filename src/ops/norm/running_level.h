// Estimates of a waveform's level that look only backwards. They are for a model's input, and give
// it no gradient.
#pragma once

#include "graph/translation.h"

namespace tutti::ops {

struct Levelled {
  /// Without its offset, and divided by the level.
  Value signal;
  /// [examples, time, 1].
  Value level;
};

/// The level is the root of the running mean square over all channels.
Levelled level_as_it_runs(Value x, Index sample_rate);

/// For a block of a stream: a guess, at each sample, at the deviation that the whole will have.
Value expected_deviation(Streaming& stream, Value block, Index sample_rate);

}  // namespace tutti::ops
