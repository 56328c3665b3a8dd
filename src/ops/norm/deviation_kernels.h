// Standard deviations, from the mean first: sums of x and x² cancel badly under a DC offset.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::ops {

/// The mean over the channels of x [examples, time, channels].
struct Downmix {
  const float* x;
  Index time;
  Index channels;

  TUTTI_KERNEL float at(Index example, Index t) const {
    const float* frame = x + (example * time + t) * channels;
    float sum = frame[0];
    for (Index c = 1; c < channels; ++c) sum += frame[c];
    return sum / static_cast<float>(channels);
  }
};

struct DeviationForward {
  static constexpr Form kForm = Form::Rows;
  Downmix mix;
  float* means;
  float* deviations;

  template <class Team>
  TUTTI_KERNEL void operator()(Index example, const Team& team) const {
    const auto value = [&](Index t) { return double{mix.at(example, t)}; };
    const auto count = static_cast<double>(mix.time);
    const double mean =
        team.sum(mix.time, [&](Index t) { return std::array{value(t)}; })[0] / count;
    const auto squares = team.sum(mix.time, [&](Index t) {
      const double distance = value(t) - mean;
      return std::array{distance * distance};
    });
    team.once([&] {
      means[example] = static_cast<float>(mean);
      deviations[example] = static_cast<float>(sqrt(squares[0] / maths::at_least(count - 1, 1.0)));
    });
  }
};
TUTTI_SHARE_KERNEL(DeviationForward);

struct DeviationBackward {
  Downmix mix;
  const float* means;
  const float* deviations;
  const float* dy;
  float* dx;
  TUTTI_KERNEL void operator()(Index example, Index t) const {
    const float spread = deviations[example] * static_cast<float>((mix.time - 1) * mix.channels);
    const float slope = dy[example] / spread;
    const float share = (mix.at(example, t) - means[example]) * (spread == 0 ? 0 : slope);
    for (Index c = 0; c < mix.channels; ++c)
      dx[(example * mix.time + t) * mix.channels + c] = share;
  }
};
TUTTI_SHARE_KERNEL(DeviationBackward);

}  // namespace tutti::ops
