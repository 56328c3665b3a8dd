// Sums down the columns of a matrix.
#pragma once

#include <array>

#include "device/cell.h"

namespace tutti::ops {

struct SumColumns {
  static constexpr Form kForm = Form::ColumnSums;
  const float* matrix;
  Index columns;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    return std::array{at.load(matrix, columns)};
  }
};
TUTTI_SHARE_KERNEL(SumColumns);

/// The second stage. It calls finish(column, totals) with `Finish::kSums` doubles.
template <class Finish>
struct FinishColumns {
  static constexpr Form kForm = Form::Rows;
  const float* partials;
  Index chunks;
  Index columns;
  Finish finish;

  template <class Team>
  TUTTI_KERNEL void operator()(Index column, const Team& team) const {
    const auto totals = team.sum(chunks, [&](Index chunk) {
      std::array<double, Finish::kSums> terms;
      for (Index k = 0; k < Finish::kSums; ++k) {
        terms[k] = partials[(chunk * Finish::kSums + k) * columns + column];
      }
      return terms;
    });
    team.once([&] { finish(column, totals); });
  }

  Index bytes(const Extent& /*extent*/) const {
    return bytes_of<float>((chunks + 1) * Finish::kSums * columns);
  }
};

template <Index kCount>
struct StoreSums {
  static constexpr Index kSums = kCount;
  float* sums;
  Index columns;
  TUTTI_KERNEL void operator()(Index column, const std::array<double, kSums>& totals) const {
    for (Index k = 0; k < kSums; ++k) sums[k * columns + column] = static_cast<float>(totals[k]);
  }
};
TUTTI_SHARE_KERNEL(FinishColumns<StoreSums<1>>);
TUTTI_SHARE_KERNEL(FinishColumns<StoreSums<2>>);

}  // namespace tutti::ops
