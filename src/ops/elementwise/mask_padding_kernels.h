// Zeroes the end of each row. The operation is its own adjoint.
#pragma once

#include "device/kernel.h"

namespace tutti::ops {

struct KeepPrefix {
  const float* x;
  const float* lengths;
  float* y;
  Index width;
  Index channels;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    const float value = x[example * width + i];
    y[example * width + i] = i < static_cast<int>(lengths[example]) * channels ? value : 0;
  }
};
TUTTI_SHARE_KERNEL(KeepPrefix);

}  // namespace tutti::ops
