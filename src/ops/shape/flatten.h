// Makes one vector of each example.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// Gives [examples, features], channel by channel as in PyTorch, so that the weights of a linear
/// layer after it mean the same in both.
Value flatten(Value x);

}  // namespace tutti::ops
