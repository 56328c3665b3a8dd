// The mean of a statistic over the global batch: the sync point that losses use.
#pragma once

#include "graph/graph.h"

namespace tutti::ops {

/// From doubles [examples, k] in each shard to the same [1, k] in all. Sums and counts are reduced,
/// so shards may differ in size or be empty.
Value batch_mean(Value per_example);
Value batch_total(Value per_example);

}  // namespace tutti::ops
