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

}  // namespace tutti::ops
