// A penalty on each sample's error, summed in pieces so that a GPU has many rows to share out.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::losses {

struct AbsolutePenalty {
  TUTTI_KERNEL float value(float error) const { return fabsf(error); }
  TUTTI_KERNEL float slope(float error) const { return maths::sign(error); }
};

struct SquaredPenalty {
  TUTTI_KERNEL float value(float error) const { return error * error; }
  TUTTI_KERNEL float slope(float error) const { return 2 * error; }
};

struct HuberPenalty {
  float delta;
  TUTTI_KERNEL float value(float error) const { return slope(error) * (error - slope(error) / 2); }
  TUTTI_KERNEL float slope(float error) const {
    return maths::at_most(maths::at_least(error, -delta), delta);
  }
};

template <class Penalty>
struct SumPenalties {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = 1024;
  const float* estimate;
  const float* reference;
  double* partials;
  /// Of one example, in all its channels.
  Index samples;
  Index pieces;
  Penalty penalty;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index start = row % pieces * kPiece;
    const Index first = row / pieces * samples + start;
    const auto total = team.sum(maths::at_most(samples - start, Index{kPiece}), [&](Index i) {
      return std::array{penalty.value(estimate[first + i] - reference[first + i])};
    });
    team.once([&] { partials[row] = total[0]; });
  }
};
TUTTI_SHARE_KERNEL(SumPenalties<AbsolutePenalty>);
TUTTI_SHARE_KERNEL(SumPenalties<SquaredPenalty>);
TUTTI_SHARE_KERNEL(SumPenalties<HuberPenalty>);

template <class Penalty>
struct PenaltyGradient {
  const float* estimate;
  const float* reference;
  const double* d_means;
  float* d_estimate;
  Index samples;
  float per_sample;
  Penalty penalty;
  TUTTI_KERNEL void operator()(Index example, Index t) const {
    const Index i = example * samples + t;
    d_estimate[i] = static_cast<float>(d_means[example]) * per_sample *
                    penalty.slope(estimate[i] - reference[i]);
  }
};
TUTTI_SHARE_KERNEL(PenaltyGradient<AbsolutePenalty>);
TUTTI_SHARE_KERNEL(PenaltyGradient<SquaredPenalty>);
TUTTI_SHARE_KERNEL(PenaltyGradient<HuberPenalty>);

}  // namespace tutti::losses
