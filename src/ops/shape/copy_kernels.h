// Moves parts of rows between matrices of different widths.
#pragma once

#include "device/cell.h"

namespace tutti::ops {

struct CopyRows {
  const float* from;
  Index from_stride;
  float* to;
  Index to_stride;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(to, to_stride, at.load(from, from_stride));
  }
};
TUTTI_SHARE_KERNEL(CopyRows);

struct ZeroRows {
  float* to;
  Index stride;
  TUTTI_KERNEL void operator()(const auto& at) const { at.store(to, stride, 0.0F); }
};
TUTTI_SHARE_KERNEL(ZeroRows);

struct MakePairs {
  const float* a;
  const float* b;
  float* pairs;
  TUTTI_KERNEL void operator()(Index i) const {
    pairs[2 * i] = a[i];
    pairs[2 * i + 1] = b[i];
  }
};
TUTTI_SHARE_KERNEL(MakePairs);

struct SplitPairs {
  const float* pairs;
  float* a;
  float* b;
  TUTTI_KERNEL void operator()(Index i) const {
    a[i] = pairs[2 * i];
    b[i] = pairs[2 * i + 1];
  }
};
TUTTI_SHARE_KERNEL(SplitPairs);

}  // namespace tutti::ops
