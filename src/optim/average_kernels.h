// Written as a difference, so that a weight that never changes keeps its bits.
#pragma once

#include "device/kernel.h"

namespace tutti {

struct MoveAverage {
  const float* weights;
  float* average;
  float rate;
  TUTTI_KERNEL void operator()(Index i) const { average[i] += rate * (weights[i] - average[i]); }
};
TUTTI_SHARE_KERNEL(MoveAverage);

}  // namespace tutti
