// The arithmetic between the running means of a level estimate.
#pragma once

#include "device/maths.h"

namespace tutti::ops {

/// -140 dB, which keeps digital silence finite.
constexpr float kLeastPower = 1e-14F;

struct Difference {
  TUTTI_KERNEL float operator()(float a, float b) const { return a - b; }
};

/// Of a power.
struct RootLevel {
  TUTTI_KERNEL float operator()(float power, float /*unused*/) const {
    return sqrtf(power + kLeastPower);
  }
};

struct InverseLevel {
  TUTTI_KERNEL float operator()(float level, float /*unused*/) const { return 1 / level; }
};

/// From the mean of a signal's brief power, and the mean of its square. Their ratio is near 1 for
/// steady noise, and far less once there has been speech. So this is the level, raised by 11 dB
/// until then.
struct ExpectedLevel {
  static constexpr float kRaise = 12;
  TUTTI_KERNEL float operator()(float power, float square) const {
    const float steadiness =
        maths::at_most(power * power / (square + kLeastPower * kLeastPower), 1.0F);
    const float fourth = (steadiness * steadiness) * (steadiness * steadiness);
    return sqrtf(power * (1 + kRaise * fourth * fourth));
  }
};

struct AtLeastRoot {
  TUTTI_KERNEL float operator()(float level, float power) const {
    return maths::at_least(level, sqrtf(power));
  }
};

template <class Formula>
struct ApplyFormula {
  const float* a;
  const float* b;
  float* y;
  TUTTI_KERNEL void operator()(Index i) const { y[i] = Formula()(a[i], b[i]); }
};
TUTTI_SHARE_KERNEL(ApplyFormula<Difference>);
TUTTI_SHARE_KERNEL(ApplyFormula<RootLevel>);
TUTTI_SHARE_KERNEL(ApplyFormula<InverseLevel>);
TUTTI_SHARE_KERNEL(ApplyFormula<ExpectedLevel>);
TUTTI_SHARE_KERNEL(ApplyFormula<AtLeastRoot>);

/// Over the channels of each frame.
struct MeanSquares {
  const float* x;
  float* y;
  Index channels;
  TUTTI_KERNEL void operator()(Index frame) const {
    float sum = 0;
    for (Index c = 0; c < channels; ++c) sum += x[frame * channels + c] * x[frame * channels + c];
    y[frame] = sum / static_cast<float>(channels);
  }
};
TUTTI_SHARE_KERNEL(MeanSquares);

}  // namespace tutti::ops
