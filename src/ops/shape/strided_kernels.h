// Reads a tensor in the order of another: broadcast, or with its axes permuted.
#pragma once

#include "device/cell.h"
#include "device/divisor.h"

namespace tutti::ops {

/// From a row of the result, which counts up to four axes, to a place in an operand.
struct RowMap {
  static constexpr std::size_t kAxes = 4;
  /// All from the last axis to the first, whose extent is not needed.
  std::array<Divisor, kAxes - 1> by;
  std::array<int, kAxes - 1> extents;
  std::array<int, kAxes> strides;

  TUTTI_KERNEL int operator()(Index row) const {
    auto rest = static_cast<int>(row);
    int place = 0;
    TUTTI_UNROLL
    for (std::size_t k = 0; k + 1 < kAxes; ++k) {
      const int above = by[k].quotient(rest);
      place += (rest - above * extents[k]) * strides[k];
      rest = above;
    }
    return place + rest * strides[kAxes - 1];
  }
};

/// An operand that has the result's columns side by side, or else one value for a whole row.
struct StridedOperand {
  const float* data;
  RowMap rows;
  /// The floats from one of its rows to the next; 0 if it has only one.
  Index pitch;
  bool one_for_a_row;

  TUTTI_KERNEL auto operator()(const auto& at) const {
    auto source = at;
    source.row = rows(at.row);
    return one_for_a_row ? static_cast<ValueAt<decltype(at)>>(at.scalar(data, source.row))
                         : source.load(data, pitch);
  }
};

struct CopyStrided {
  StridedOperand from;
  float factor;
  float* to;
  Index columns;
  TUTTI_KERNEL void operator()(const auto& at) const { at.store(to, columns, from(at) * factor); }
};
TUTTI_SHARE_KERNEL(CopyStrided);

/// For a source whose columns lie `step` apart.
struct GatherStrided {
  const float* from;
  RowMap rows;
  Index step;
  float* to;
  Index columns;
  TUTTI_KERNEL void operator()(Index row, Index column) const {
    to[row * columns + column] = from[rows(row) + column * step];
  }
};
TUTTI_SHARE_KERNEL(GatherStrided);

/// The reverse.
struct ScatterStrided {
  const float* from;
  RowMap rows;
  Index step;
  float* to;
  Index columns;
  TUTTI_KERNEL void operator()(Index row, Index column) const {
    to[rows(row) + column * step] = from[row * columns + column];
  }
};
TUTTI_SHARE_KERNEL(ScatterStrided);

}  // namespace tutti::ops
