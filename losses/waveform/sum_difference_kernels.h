// Mixes the two channels of each frame.
#pragma once

#include "device/kernel.h"

namespace tutti::losses {

struct MixSumDifference {
  const float* x;
  float* y;
  TUTTI_KERNEL void operator()(Index frame) const {
    y[2 * frame] = x[2 * frame] + x[2 * frame + 1];
    y[2 * frame + 1] = x[2 * frame] - x[2 * frame + 1];
  }
};
TUTTI_SHARE_KERNEL(MixSumDifference);

}  // namespace tutti::losses
