// Batch normalisation: over the global batch, whatever the shards and replicas, or over each shard.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace tutti::ops {

struct BatchNormOptions {
  /// As in PyTorch, the share of each batch in the running statistics.
  double momentum = 0.1;
  double eps = 1e-5;
};

enum class Then { Nothing, Relu, Silu };

/// Over all axes but the last, with `weight` and `bias` for each channel. By the batch, the graph
/// says whether it syncs.
Value normalise_by_batch(Value x, Value weight, Value bias, double eps, Then then);
Value normalise_by(Value x, Value weight, Value bias, Value mean, Value variance, double eps,
                   Then then);

/// By the batch, which `mean` and `variance` then follow.
Value normalise_and_track(Value x, Value weight, Value bias, Value mean, Value variance,
                          const BatchNormOptions& options, Then then);

/// Instance norm: each example by its own statistics. It takes a few launches for each.
Value normalise_by_example(Value x, Value weight, Value bias, double eps);

/// silu(y) and prelu(y, slopes) within the norm that gave `y`, if one did.
std::optional<Value> fuse_silu_with_norm(Value y);
std::optional<Value> fuse_prelu_with_norm(Value y, Value slopes);

/// relu(y + skip) within the batch norm that gave `y`, if one did.
std::optional<Value> fuse_add_relu_with_batch_norm(Value y, Value skip);

}  // namespace tutti::ops
