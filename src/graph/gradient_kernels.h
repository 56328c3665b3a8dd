// The steps that the backward pass adds between operations.
#pragma once

#include <array>

#include "device/cell.h"
#include "graph/fixed_point.h"

namespace tutti {

struct AddFloats {
  const float* a;
  const float* b;
  float* sum;
  TUTTI_KERNEL void operator()(const auto& at) const { at.store(sum, at.load(a) + at.load(b)); }
};
TUTTI_SHARE_KERNEL(AddFloats);

struct AddDoubles {
  const double* a;
  const double* b;
  double* sum;
  TUTTI_KERNEL void operator()(Index i) const { sum[i] = a[i] + b[i]; }
};
TUTTI_SHARE_KERNEL(AddDoubles);

// Adds one shard's gradients of some parameters to the fixed-point total. A value that is not
// finite or could overflow is counted instead, which refuses the step.
struct AccumulateGradients {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kRow = 2048;
  static constexpr std::size_t kMostPieces = 32;

  /// All or part of one parameter. It takes the launch's rows from `first_row` on.
  struct Piece {
    const float* gradient;
    std::int64_t* total;
    std::int64_t* faults;
    Index count;
    Index first_row;
  };
  std::array<Piece, kMostPieces> pieces;
  int piece_count;
  float limit;
  std::int64_t* shard_faults;
  /// A power of two for all values; null for 1.
  const float* gain;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    int which = 0;
    while (which + 1 < piece_count && pieces[which + 1].first_row <= row) ++which;
    const Piece piece = pieces[which];
    const Index first = (row - piece.first_row) * kRow;
    const float factor = gain != nullptr ? *gain : 1;
    const auto faults = team.sum(maths::at_most(piece.count - first, Index{kRow}), [&](Index i) {
      const float value = piece.gradient[first + i] * factor;
      const bool fits = fabsf(value) < limit;
      add_exactly(piece.total + first + i, fixed_point::from_float(fits ? value : 0.0F));
      return std::array{fits ? 0.0F : 1.0F};
    });
    if (faults[0] == 0) return;
    team.once([&] {
      add_exactly(piece.faults, static_cast<std::int64_t>(faults[0]));
      add_exactly(shard_faults, static_cast<std::int64_t>(faults[0]));
    });
  }

  /// A float is read, and an integer read and written.
  Index bytes(const Extent& /*extent*/) const {
    Index values = 0;
    for (int i = 0; i < piece_count; ++i) values += pieces[i].count;
    return 20 * values;
  }
};
TUTTI_SHARE_KERNEL(AccumulateGradients);

}  // namespace tutti
