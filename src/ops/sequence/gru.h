// The time loop of one GRU layer, in one direction. The input's projection stays outside the loop.
#pragma once

#include "ops/sequence/lstm.h"

namespace tutti::ops {

/// `projected` is [..., 3·hidden] with the input's bias added, and has its steps along `axis`. Its
/// gates are in PyTorch's order: reset, update, new. `weight` is [3·hidden, hidden]. Its `bias`
/// stays apart from the input's, because the reset gate scales it. The state starts at zero.
Value gru_recurrence(Value projected, Value weight, Value bias, Direction direction,
                     Index axis = 1);

/// For inference: goes on from a state of [examples, 1, ..., hidden].
Value continue_gru(Value projected, Value weight, Value bias, Value hidden);

}  // namespace tutti::ops
