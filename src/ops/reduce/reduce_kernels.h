// Sums over the middle axis of [outer, length, inner]. A long sum takes several launches, each of
// which leaves a shorter one.
#pragma once

#include "device/cell.h"
#include "device/divisor.h"
#include "device/maths.h"

namespace tutti::ops {

// Where `inner` is 1, and a team would mostly wait.
struct SumShortRows {
  static constexpr Index kLongest = 32;
  const float* x;
  float* sums;
  Index length;
  float factor;
  TUTTI_KERNEL void operator()(Index row) const {
    float sum = 0;
    for (Index i = 0; i < length; ++i) sum += x[row * length + i];
    sums[row] = sum * factor;
  }
};
TUTTI_SHARE_KERNEL(SumShortRows);

// Where `inner` is 1. Item (row, piece).
struct SumRowPieces {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = 2048;
  const float* x;
  float* sums;
  Index length;
  Index pieces;
  float factor;
  template <class Team>
  TUTTI_KERNEL void operator()(Index item, const Team& team) const {
    const Index start = item % pieces * kPiece;
    const float* first = x + item / pieces * length + start;
    const auto total = team.sum(maths::at_most(length - start, Index{kPiece}),
                                [&](Index i) { return std::array{first[i]}; });
    team.once([&] { sums[item] = static_cast<float>(total[0]) * factor; });
  }
};
TUTTI_SHARE_KERNEL(SumRowPieces);

// Each of the outer places has `padded` rows, which make whole chunks. Those past `length` count as
// zero.
struct SumRuns {
  static constexpr Form kForm = Form::ColumnSums;
  const float* x;
  int length;
  int padded;
  Divisor by_padded;
  Index inner;
  float factor;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const int outer = by_padded.quotient(static_cast<int>(at.row));
    const int place = static_cast<int>(at.row) - outer * padded;
    auto source = at;
    source.row = outer * length + maths::at_most(place, length - 1);
    return std::array{source.load(x, inner) * (place < length ? factor : 0.0F)};
  }
};
TUTTI_SHARE_KERNEL(SumRuns);

// Of each example, in doubles. Without `b` it is the sum of `a`. Item (example, piece).
struct SumProductPieces {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = 1024;
  const float* a;
  const float* b;
  double* partials;
  Index length;
  Index pieces;
  template <class Team>
  TUTTI_KERNEL void operator()(Index item, const Team& team) const {
    const Index start = item % pieces * kPiece;
    const Index first = item / pieces * length + start;
    const Index count = maths::at_most(length - start, Index{kPiece});
    const auto total =
        b == nullptr ? team.sum(count, [&](Index i) { return std::array{double{a[first + i]}}; })
                     : team.sum(count, [&](Index i) {
                         return std::array{double{a[first + i]} * b[first + i]};
                       });
    team.once([&] { partials[item] = total[0]; });
  }
};
TUTTI_SHARE_KERNEL(SumProductPieces);

// The gradient of one factor, from the other; or of a plain sum.
struct ScaleExamples {
  const double* factors;
  const float* other;
  float* gradient;
  Index length;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    const Index at = example * length + i;
    gradient[at] =
        static_cast<float>(other == nullptr ? factors[example] : factors[example] * other[at]);
  }
};
TUTTI_SHARE_KERNEL(ScaleExamples);

}  // namespace tutti::ops
