// Sums over the places of an example, and ratios of sums.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::ops {

// Row (example, piece, j).
struct SumPlaces {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = 1024;
  const float* terms;
  double* partials;
  Index places;
  Index pieces;
  Index k;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index start = row / k % pieces * kPiece;
    const float* first = terms + (row / k / pieces * places + start) * k + row % k;
    const auto total = team.sum(maths::at_most(places - start, Index{kPiece}),
                                [&](Index i) { return std::array{first[i * k]}; });
    team.once([&] { partials[row] = total[0]; });
  }
};
TUTTI_SHARE_KERNEL(SumPlaces);

// Over [examples·k, places].
struct SpreadOverPlaces {
  const double* d_sums;
  float* d_terms;
  Index places;
  Index k;
  TUTTI_KERNEL void operator()(Index row, Index place) const {
    d_terms[(row / k * places + place) * k + row % k] = static_cast<float>(d_sums[row]);
  }
};
TUTTI_SHARE_KERNEL(SpreadOverPlaces);

struct Ratios {
  const double* pairs;
  Index count;
  double smooth;
  bool complement;

  TUTTI_KERNEL double above(Index i) const { return pairs[2 * i] + smooth; }
  TUTTI_KERNEL double below(Index i) const { return pairs[2 * i + 1] + smooth; }
};

struct MeanOfRatios {
  Ratios ratios;
  double* mean;
  TUTTI_KERNEL void operator()(Index /*only*/) const {
    double total = 0;
    for (Index i = 0; i < ratios.count; ++i) {
      if (ratios.below(i) == 0) continue;
      const double ratio = ratios.above(i) / ratios.below(i);
      total += ratios.complement ? 1 - ratio : ratio;
    }
    *mean = total / static_cast<double>(ratios.count);
  }
};
TUTTI_SHARE_KERNEL(MeanOfRatios);

struct MeanOfRatiosBackward {
  Ratios ratios;
  const double* d_mean;
  double* d_pairs;
  TUTTI_KERNEL void operator()(Index i) const {
    const double each =
        (ratios.complement ? -*d_mean : *d_mean) / static_cast<double>(ratios.count);
    const double inverse = ratios.below(i) == 0 ? 0 : 1 / ratios.below(i);
    d_pairs[2 * i] = each * inverse;
    d_pairs[2 * i + 1] = -each * ratios.above(i) * inverse * inverse;
  }
};
TUTTI_SHARE_KERNEL(MeanOfRatiosBackward);

}  // namespace tutti::ops
