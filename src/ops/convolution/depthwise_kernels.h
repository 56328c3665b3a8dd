// Depthwise convolution at stride 1, over [pixels, channels] of its result, in 32-bit indices.
#pragma once

#include "device/divisor.h"
#include "ops/reduce/column_sums_kernels.h"

namespace tutti::ops {

/// Where each tap lies from a pixel of the result. Spare taps lie in the padding.
template <int kTaps>
struct TapOffsets {
  std::array<int, kTaps> down, across;
  /// Of the image that is read, and then of the result.
  int height, width, lines, windows;
  Divisor by_lines, by_windows;
  Index channels;

  /// The value under each tap, with zeros in the padding.
  TUTTI_KERNEL auto under(const auto& at, const float* x) const {
    using V = ValueAt<decltype(at)>;
    const int line = by_windows.quotient(static_cast<int>(at.row));
    const int example = by_lines.quotient(line);
    std::array<V, kTaps> values;
    TUTTI_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      const int row = line - example * lines + down[k];
      const int column = static_cast<int>(at.row) - line * windows + across[k];
      const bool inside = row >= 0 && row < height && column >= 0 && column < width;
      auto source = at;
      source.row = inside ? (example * height + row) * width + column : 0;
      const V value = source.load(x, channels);
      values[k] = inside ? value : static_cast<V>(0.0F);
    }
    return values;
  }
};

/// From [channels, taps] to [kTaps, channels], with zeros for the spare taps.
struct TapsFirst {
  const float* weight;
  float* by_tap;
  Index taps, channels;
  TUTTI_KERNEL void operator()(Index tap, Index c) const {
    by_tap[tap * channels + c] = tap < taps ? weight[c * taps + tap] : 0.0F;
  }
};
TUTTI_SHARE_KERNEL(TapsFirst);

template <int kTaps>
struct FilterChannels {
  TapOffsets<kTaps> offsets;
  const float* x;
  const float* by_tap;
  float* y;
  bool accumulate;

  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto values = offsets.under(at, x);
    ValueAt<decltype(at)> sum = 0.0F;
    if (accumulate) sum = at.load(y, offsets.channels);
    TUTTI_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      sum = lanewise([](float a, float b, float c) { return maths::mul_add(a, b, c); }, values[k],
                     at.load(by_tap + k * offsets.channels), sum);
    }
    at.store(y, offsets.channels, sum);
  }
  Index bytes(const Extent& extent) const {
    return bytes_of<float>((accumulate ? 3 : 2) * extent.count());
  }
};
TUTTI_SHARE_KERNEL(FilterChannels<3>);
TUTTI_SHARE_KERNEL(FilterChannels<9>);

template <int kTaps>
struct SumChannelTaps {
  static constexpr Form kForm = Form::ColumnSums;
  TapOffsets<kTaps> offsets;
  const float* x;
  const float* dy;
  float* partials;

  TUTTI_KERNEL auto operator()(const auto& at) const {
    auto values = offsets.under(at, x);
    const auto d = at.load(dy, offsets.channels);
    TUTTI_UNROLL
    for (int k = 0; k < kTaps; ++k) values[k] = values[k] * d;
    return values;
  }
  static Index bytes(const Extent& extent) { return bytes_of<float>(2 * extent.count()); }
};
TUTTI_SHARE_KERNEL(SumChannelTaps<3>);
TUTTI_SHARE_KERNEL(SumChannelTaps<9>);

template <int kTaps>
struct StoreChannelTaps {
  static constexpr Index kSums = kTaps;
  float* dw;
  Index taps;
  TUTTI_KERNEL void operator()(Index c, const std::array<double, kSums>& totals) const {
    TUTTI_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      if (k < taps) dw[c * taps + k] = static_cast<float>(totals[k]);
    }
  }
};
TUTTI_SHARE_KERNEL(FinishColumns<StoreChannelTaps<3>>);
TUTTI_SHARE_KERNEL(FinishColumns<StoreChannelTaps<9>>);

}  // namespace tutti::ops
