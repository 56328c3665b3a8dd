// For kernels that loop over a window. A compiler vectorises only innermost loops, so such a kernel
// takes `kLanes` channels at a time, and loops over those last.
#pragma once

#include <array>

#include "device/kernel.h"

namespace tutti::ops {

constexpr Index kManyLanes = 8;

template <Index kLanes, class F>
TUTTI_KERNEL void each_lane(F f) {
#if !defined(__CUDACC__)
#pragma omp simd
#endif
  for (Index lane = 0; lane < kLanes; ++lane) f(lane);
}

/// Aligned so that a GPU moves many of them 128 bits at a time. GCC would copy the whole in halves,
/// which stalls the wider loads that follow.
template <Index kLanes>
struct alignas(kLanes == 1 ? 4 : 16) Lanes : std::array<float, kLanes> {
#if defined(__CUDACC__)
  TUTTI_KERNEL static Lanes load(const float* from) {
    return *reinterpret_cast<const Lanes*>(from);
  }
  TUTTI_KERNEL void store(float* to) const { *reinterpret_cast<Lanes*>(to) = *this; }
#else
  TUTTI_KERNEL static const float* load(const float* from) { return from; }
  TUTTI_KERNEL void store(float* to) const {
    each_lane<kLanes>([&](Index c) { to[c] = (*this)[c]; });
  }
#endif
};

/// Runs `Kernel` for each pixel and each group of lanes.
template <template <Index> class Kernel, class Pass, class... Members>
void run_in_lanes(Pass& pass, Index pixels, Index channels, Members... members) {
  if (channels % kManyLanes == 0) {
    pass.run(Kernel<kManyLanes>{members..., channels}, {pixels, channels / kManyLanes});
  } else {
    pass.run(Kernel<1>{members..., channels}, {pixels, channels});
  }
}

struct Pixel {
  Index example;
  Index row;
  Index column;
};

TUTTI_KERNEL Pixel pixel_at(Index index, Index height, Index width) {
  const Index line = index / width;
  return {line / height, line % height, index % width};
}

}  // namespace tutti::ops
