// Seeds the backward pass.
#pragma once

#include "device/kernel.h"

namespace tutti::ops {

struct StoreDouble {
  double* to;
  double value;
  TUTTI_KERNEL void operator()(Index i) const { to[i] = value; }
};
TUTTI_SHARE_KERNEL(StoreDouble);

struct StoreRamped {
  const float* progress;
  double* to;
  double start;
  double end;
  TUTTI_KERNEL void operator()(Index i) const { to[i] = start + (end - start) * progress[0]; }
};
TUTTI_SHARE_KERNEL(StoreRamped);

}  // namespace tutti::ops
