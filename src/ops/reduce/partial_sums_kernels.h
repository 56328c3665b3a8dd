// The second stage of a long sum, whose first stage left one partial sum for each piece.
#pragma once

#include <array>

#include "device/kernel.h"

namespace tutti::ops {

// Row (example, j): means[example·stride + j] = scale · Σ partials[example, piece, j].
struct AddPartialSums {
  static constexpr Form kForm = Form::Rows;
  const double* partials;
  double* means;
  Index pieces;
  Index k;
  Index stride;
  double scale;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index example = row / k;
    const Index j = row % k;
    const auto total = team.sum(pieces, [&](Index piece) {
      return std::array{partials[(example * pieces + piece) * k + j]};
    });
    team.once([&] { means[example * stride + j] = total[0] * scale; });
  }
};
TUTTI_SHARE_KERNEL(AddPartialSums);

}  // namespace tutti::ops
