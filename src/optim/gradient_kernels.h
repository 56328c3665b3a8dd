// Reads the summed, fixed-point gradient.
#pragma once

#include <array>

#include "device/maths.h"
#include "graph/fixed_point.h"

namespace tutti::optim {

struct SummedGradient {
  std::int64_t* units;
  double scale;

  /// Leaves zero behind, which saves the next step a pass over memory.
  TUTTI_KERNEL float take(Index i) const {
    const double value = fixed_point::to_double(units[i]) * scale;
    units[i] = 0;
    return static_cast<float>(value);
  }
};

struct SumSquaredUnits {
  static constexpr Form kForm = Form::Rows;
  const std::int64_t* units;
  double* partials;
  Index count;
  Index piece_size;

  template <class Team>
  TUTTI_KERNEL void operator()(Index piece, const Team& team) const {
    const Index first = piece * piece_size;
    const auto total = team.sum(maths::at_most(count - first, piece_size), [&](Index i) {
      const double value = fixed_point::to_double(units[first + i]);
      return std::array{value * value};
    });
    team.once([&] { partials[piece] = total[0]; });
  }

  Index bytes(const Extent& /*extent*/) const { return bytes_of<std::int64_t>(count); }
};
TUTTI_SHARE_KERNEL(SumSquaredUnits);

}  // namespace tutti::optim
