// Lets an operation on mono signals serve any number of channels. Mono passes through untouched.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// From [examples, time, channels] to [examples·channels, time, 1].
Value split_channels(Value x);

/// The reverse.
Value join_channels(Value x, Index channels);

}  // namespace tutti::ops
