// Brings a signal that lies in the caller's memory, on the graph's device, into a graph.
#pragma once

#include "graph/graph.h"

namespace tutti {

/// The backward pass writes to `gradient`, unless that is null. Each call gives the graph one more
/// input, which needs no values.
Value caller_signal(Graph& graph, const Shape& shape, const float* samples, float* gradient);

}  // namespace tutti
