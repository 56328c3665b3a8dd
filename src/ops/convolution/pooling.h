// Pooling of images or sequences, with PyTorch's rules. A last window that does not fit is dropped.
#pragma once

#include <optional>

#include "ops/convolution/window.h"

namespace tutti::ops {

struct PoolOptions {
  Sizes kernel;
  /// The kernel, if left out.
  std::optional<Sizes> stride;
  /// Less than the kernel.
  Padding padding = 0;
};

/// The gradient goes to the first of equal maxima. A NaN beats every number; padding never wins.
Value max_pool(Value x, const PoolOptions& options);

/// Padding counts as zeros.
Value average_pool(Value x, const PoolOptions& options);

/// Gives [examples, channels].
Value global_average_pool(Value x);

}  // namespace tutti::ops
