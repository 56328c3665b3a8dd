// Class numbers travel as floats, which hold them exactly.
#pragma once

#include <array>

#include "device/kernel.h"

namespace tutti::ops {

struct PickClass {
  const float* logits;
  float* predicted;
  Index k;
  TUTTI_KERNEL void operator()(Index place) const {
    const float* own = logits + place * k;
    Index best = k == 1 && own[0] > 0 ? 1 : 0;
    for (Index c = 1; c < k; ++c) best = own[c] > own[best] ? c : best;
    predicted[place] = static_cast<float>(best);
  }
};
TUTTI_SHARE_KERNEL(PickClass);

// Row (example, class).
struct CountClass {
  static constexpr Form kForm = Form::Rows;
  const float* predicted;
  const float* targets;
  double* counts;
  Index places;
  Index classes;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index first = row / classes * places;
    const auto number = static_cast<float>(row % classes);
    const auto totals = team.sum(places, [&](Index i) {
      const float target = targets[first + i];
      const float said = predicted[first + i] == number ? 1.0F : 0.0F;
      const float is = target == number ? 1.0F : 0.0F;
      return std::array{said * is, target >= 0 ? said : 0.0F, is};
    });
    team.once([&] {
      for (Index j = 0; j < 3; ++j) counts[3 * row + j] = totals[j];
    });
  }
};
TUTTI_SHARE_KERNEL(CountClass);

}  // namespace tutti::ops
