// Batch normalisation: over the global batch, whatever the shards and replicas, or over each shard.
#pragma once

#include <optional>

#include "ops/builder.h"

namespace tutti {

struct BatchNormOptions {
  /// As in PyTorch, the share of each batch in the running statistics.
  double momentum = 0.1;
  double eps = 1e-5;
};

enum class Then { Nothing, Relu };

/// Over all axes but the last. Inference uses the running statistics, and so does training where
/// they are frozen. They are of the global batch, and change only when a step is accepted.
Value batch_norm(const Builder& net, Value x, const BatchNormOptions& options,
                 Then then = Then::Nothing);

/// Its two forms alone, with `weight` and `bias` for each channel. The graph says whether the first
/// syncs.
Value normalise_by_batch(Value x, Value weight, Value bias, double eps, Then then);
Value normalise_by(Value x, Value weight, Value bias, Value mean, Value variance, double eps,
                   Then then);

/// relu(y + skip) within the batch norm that gave `y`, if one did.
std::optional<Value> fuse_add_relu_with_batch_norm(Value y, Value skip);

}  // namespace tutti
