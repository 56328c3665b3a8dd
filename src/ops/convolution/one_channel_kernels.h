// Direct convolution between an image of one channel and one of many, in 32-bit indices. `taps` is
// the weights as [taps, channels].
#pragma once

#include "device/divisor.h"
#include "ops/reduce/column_sums_kernels.h"

namespace tutti::ops {

/// An Axis without dilation.
struct ShortAxis {
  int length, kernel, stride, before, windows;
  Divisor by_length, by_stride, by_windows;
};

struct OneChannel {
  ShortAxis down, across;
  int channels;

  /// Where a window's first tap lies, which may be in the padding.
  struct Corner {
    int example, row, column;
  };

  TUTTI_KERNEL Corner corner(int window) const {
    const int line = across.by_windows.quotient(window);
    const int example = down.by_windows.quotient(line);
    return {example, (line - example * down.windows) * down.stride - down.before,
            (window - line * across.windows) * across.stride - across.before};
  }

  TUTTI_KERNEL float sample(const auto& at, const float* x, const Corner& corner, int tap_row,
                            int tap_column) const {
    const int row = corner.row + tap_row;
    const int column = corner.column + tap_column;
    if (row < 0 || row >= down.length || column < 0 || column >= across.length) return 0;
    return at.scalar(x, (corner.example * down.length + row) * across.length + column);
  }

  /// Of one pass over the image, and `passes` over the `windows`.
  Index bytes(Index windows, Index passes) const {
    const Index examples = windows / down.windows / across.windows;
    return bytes_of<float>(examples * down.length * across.length + passes * windows * channels);
  }
};

/// Over [windows, channels]. With a `bias`, it adds that and rectifies.
struct SpreadOverChannels {
  OneChannel shape;
  const float* x;
  const float* taps;
  const float* bias;
  float* y;

  TUTTI_KERNEL void operator()(const auto& at) const {
    const OneChannel::Corner corner = shape.corner(static_cast<int>(at.row));
    ValueAt<decltype(at)> sum = 0.0F;
    const float* tap = taps;
    for (int i = 0; i < shape.down.kernel; ++i) {
      for (int j = 0; j < shape.across.kernel; ++j, tap += shape.channels) {
        sum = add_product(sum, at.load(tap), shape.sample(at, x, corner, i, j));
      }
    }
    at.store(y, shape.channels, bias == nullptr ? sum : floored(sum + at.load(bias), 0));
  }

  Index bytes(const Extent& extent) const { return shape.bytes(extent.rows, 1); }
};
TUTTI_SHARE_KERNEL(SpreadOverChannels);

/// Over the image's pixels: each gathers from the windows that cover it, `V` channels at a time.
template <class V>
struct GatherChannels {
  OneChannel shape;
  const float* y;
  const float* taps;
  float* x;
  bool accumulate;

  struct Cover {
    int first, last;
    /// The pixel's place among the taps of window 0.
    int offset;
  };

  TUTTI_KERNEL static Cover cover(const ShortAxis& axis, int position) {
    const int offset = position + axis.before;
    return {axis.by_stride.quotient(maths::at_least(offset - axis.kernel + axis.stride, 0)),
            maths::at_most(axis.by_stride.quotient(offset), axis.windows - 1), offset};
  }

  TUTTI_KERNEL static float total(float sum) { return sum; }
  TUTTI_KERNEL static float total(const Float4& sum) {
    return (sum.lanes[0] + sum.lanes[1]) + (sum.lanes[2] + sum.lanes[3]);
  }

  TUTTI_KERNEL void operator()(Index item) const {
    const auto pixel = static_cast<int>(item);
    const int line = shape.across.by_length.quotient(pixel);
    const int example = shape.down.by_length.quotient(line);
    const Cover rows = cover(shape.down, line - example * shape.down.length);
    const Cover columns = cover(shape.across, pixel - line * shape.across.length);
    const auto add = [](float sum, float a, float b) { return maths::mul_add(a, b, sum); };
    V sum = 0.0F;
    for (int i = rows.first; i <= rows.last; ++i) {
      for (int j = columns.first; j <= columns.last; ++j) {
        const int window = (example * shape.down.windows + i) * shape.across.windows + j;
        const int tap = (rows.offset - i * shape.down.stride) * shape.across.kernel +
                        columns.offset - j * shape.across.stride;
        for (int c = 0; c < shape.channels; c += std::is_same_v<V, float> ? 1 : 4) {
          sum = lanewise(add, sum, KernelCell<V, int>{window, c}.load(y, shape.channels),
                         KernelCell<V, int>{tap, c}.load(taps, shape.channels));
        }
      }
    }
    x[pixel] = accumulate ? x[pixel] + total(sum) : total(sum);
  }

  Index bytes(const Extent& extent) const {
    const Index examples = extent.count() / shape.down.length / shape.across.length;
    return shape.bytes(examples * shape.down.windows * shape.across.windows, 1);
  }
};
TUTTI_SHARE_KERNEL(GatherChannels<float>);
TUTTI_SHARE_KERNEL(GatherChannels<Float4>);

/// The weights' gradient is summed for a run of neighbouring taps at a time. Its columns are
/// [runs, channels].
struct TapRuns {
  static constexpr int kTaps = 8;
  Divisor by_channels;
  /// In each row of taps.
  int per_row;
  Divisor by_per_row;

  struct Place {
    int channel, tap_row, first_tap;
  };

  TUTTI_KERNEL Place place(int column, int channels) const {
    const int run = by_channels.quotient(column);
    const int tap_row = by_per_row.quotient(run);
    return {column - run * channels, tap_row, (run - tap_row * per_row) * kTaps};
  }
};

/// The last sum is of dy alone, for a bias. With `y`, dy first goes back through the ReLU that gave
/// that.
struct SumTaps {
  static constexpr Form kForm = Form::ColumnSums;
  OneChannel shape;
  TapRuns runs;
  const float* x;
  const float* y;
  const float* dy;
  float* partials;

  TUTTI_KERNEL auto operator()(auto at) const {
    const TapRuns::Place place = runs.place(static_cast<int>(at.column), shape.channels);
    const OneChannel::Corner corner = shape.corner(static_cast<int>(at.row));
    at.column = place.channel;
    auto incoming = at.load(dy, shape.channels);
    if (y != nullptr) incoming = passed_over(at.load(y, shape.channels), 0, incoming);
    std::array<decltype(incoming), TapRuns::kTaps + 1> terms;
    TUTTI_UNROLL
    for (int k = 0; k < TapRuns::kTaps; ++k) {
      terms[k] = incoming * shape.sample(at, x, corner, place.tap_row, place.first_tap + k);
    }
    terms[TapRuns::kTaps] = incoming;
    return terms;
  }

  Index bytes(const Extent& extent) const { return shape.bytes(extent.rows, y != nullptr ? 2 : 1); }
};
TUTTI_SHARE_KERNEL(SumTaps);

struct StoreTaps {
  static constexpr Index kSums = TapRuns::kTaps + 1;
  OneChannel shape;
  TapRuns runs;
  float* d_weight;
  /// May be null.
  float* d_bias;

  TUTTI_KERNEL void operator()(Index column, const std::array<double, kSums>& totals) const {
    const TapRuns::Place place = runs.place(static_cast<int>(column), shape.channels);
    const int first = (place.channel * shape.down.kernel + place.tap_row) * shape.across.kernel;
    for (int k = 0; k < TapRuns::kTaps; ++k) {
      const int tap = place.first_tap + k;
      if (tap < shape.across.kernel) d_weight[first + tap] = static_cast<float>(totals[k]);
    }
    if (d_bias != nullptr && column < shape.channels) {
      d_bias[column] = static_cast<float>(totals[TapRuns::kTaps]);
    }
  }
};
TUTTI_SHARE_KERNEL(FinishColumns<StoreTaps>);

}  // namespace tutti::ops
