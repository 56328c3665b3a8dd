// Overwrites the frames of a block that lie outside its sequence.
#pragma once

#include "device/maths.h"

namespace tutti::ops {

// Nearly every block has none, so one team is enough.
struct FillOutside {
  static constexpr Form kForm = Form::Rows;
  /// The first frame inside and the first behind, as the bits of integers.
  const float* edges;
  float* y;
  Index frames;
  Index channels;
  float fill;

  template <class Team>
  TUTTI_KERNEL void operator()(Index /*row*/, const Team& team) const {
    const auto edge = [&](int i) {
      return maths::at_most<Index>(maths::same_bits<std::uint32_t>(edges[i]), frames) * channels;
    };
    const Index end = edge(1);
    team.each(edge(0), [&](Index i) { y[i] = fill; });
    team.each(frames * channels - end, [&](Index i) { y[end + i] = fill; });
  }
};
TUTTI_SHARE_KERNEL(FillOutside);

}  // namespace tutti::ops
