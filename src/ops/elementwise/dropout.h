// Dropout whose mask is a pure function of the seed, the epoch, the example and the layer.
#pragma once

#include <span>

#include "graph/graph.h"

namespace tutti::ops {

/// What to feed to the input that `Graph::declare_random_keys` makes.
std::vector<float> random_keys(std::uint64_t seed, Index epoch, std::span<const Index> examples);

/// Zeroes a share `p` of the values, and scales the rest up. Outside training it does nothing.
Value dropout(Value x, double p);

/// The same in any mode, with `keys` of [examples, 2].
Value drop_by_keys(Value x, Value keys, double p);

}  // namespace tutti::ops
