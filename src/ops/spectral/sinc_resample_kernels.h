// Interpolation half-way between samples. Both directions filter a zero-padded copy of their
// input, so that the loop over taps needs no bounds.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::ops {

constexpr Index kSincTaps = 112;

// Four chains of additions keep the multipliers busy.
TUTTI_KERNEL float sinc_filter(const float* taps, const float* samples) {
  std::array<float, 4> sums{};
#if !defined(__CUDACC__)
#pragma GCC unroll 112
#endif
  for (Index k = 0; k < kSincTaps; ++k)
    sums[k % 4] = maths::mul_add(taps[k], samples[k], sums[k % 4]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

struct CopyOddSamples {
  const float* x;
  float* odd;
  Index time;  // of the odd samples
  Index odd_stride;
  TUTTI_KERNEL void operator()(Index example, Index t) const {
    odd[example * odd_stride + t] = x[2 * (example * time + t) + 1];
  }
};
TUTTI_SHARE_KERNEL(CopyOddSamples);

struct Interpolate {
  /// [examples, time + kSincTaps], with kSincTaps / 2 zeros in front.
  const float* padded;
  const float* taps;
  float* y;
  Index time;
  float gain;
  TUTTI_KERNEL void operator()(Index example, Index t) const {
    const float* window = padded + example * (time + kSincTaps) + t;
    y[2 * (example * time + t)] = gain * window[kSincTaps / 2];
    y[2 * (example * time + t) + 1] = gain * sinc_filter(taps, window + 1);
  }
};
TUTTI_SHARE_KERNEL(Interpolate);

struct Decimate {
  const float* x;
  /// The odd samples of x, padded as for Interpolate.
  const float* padded;
  const float* taps;
  float* y;
  Index time;  // of y
  float gain;
  TUTTI_KERNEL void operator()(Index example, Index t) const {
    const float* window = padded + example * (time + kSincTaps) + t;
    y[example * time + t] = gain * (x[2 * (example * time + t)] + sinc_filter(taps, window));
  }
};
TUTTI_SHARE_KERNEL(Decimate);

}  // namespace tutti::ops
