// Normalisation layers, with their parameters named as in PyTorch.
#pragma once

#include "nn/builder.h"
#include "ops/norm/batch_norm.h"

namespace tutti::nn {

/// Over all axes but the last. Inference uses the running statistics, and so does training where
/// they are frozen. They are of the global batch, and change only when a step is accepted.
Value batch_norm(const Builder& net, Value x, const ops::BatchNormOptions& options,
                 ops::Then then = ops::Then::Nothing);

/// The weight and the bias vary along all of `axes` but time.
Value layer_norm(const Builder& net, Value x, double eps, std::vector<Index> axes = {-1});

/// Over `axes` and each of `groups` runs of channels. With `affine`, each channel has a weight and
/// a bias.
struct GroupNormOptions {
  /// By default one for each channel, which is instance norm.
  std::optional<Index> groups;
  /// By default all between the examples and the channels.
  std::vector<Index> axes;
  double eps = 1e-5;
  bool affine = true;
};
Value group_norm(const Builder& net, Value x, const GroupNormOptions& options);

}  // namespace tutti::nn
