// The mirrored ends of reflect padding. The middle is a plain copy.
#pragma once

#include "device/kernel.h"

namespace tutti::ops {

struct MirrorEnds {
  const float* x;
  float* y;
  Index time;
  Index padding;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    const float* from = x + example * time;
    float* middle = y + example * (time + 2 * padding) + padding;
    middle[-1 - i] = from[1 + i];
    middle[time + i] = from[time - 2 - i];
  }
};
TUTTI_SHARE_KERNEL(MirrorEnds);

// Adds the gradient of one mirrored end to the samples it came from. In a short signal the two
// ends overlap, so each gets its own launch.
struct FoldEnd {
  /// Both point at the end sample of the first example.
  const float* dy;
  float* dx;
  Index dy_stride;
  Index dx_stride;
  /// 1 at the start, -1 at the end.
  Index inward;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    dx[example * dx_stride + inward * (i + 1)] += dy[example * dy_stride - inward * (i + 1)];
  }
};
TUTTI_SHARE_KERNEL(FoldEnd);

}  // namespace tutti::ops
