// Written as a difference, so that a weight that never changes keeps its bits.
#pragma once

#include "device/cell.h"

namespace tutti::optim {

struct MoveAverage {
  const float* weights;
  float* average;
  float rate;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto so_far = at.load(average);
    at.store(average, so_far + rate * (at.load(weights) - so_far));
  }
};
TUTTI_SHARE_KERNEL(MoveAverage);

}  // namespace tutti::optim
