// Errors of phase, and how far they lie from a whole number of turns. A row of a spectrum holds its
// real parts and then its imaginary parts.
#pragma once

#include "device/maths.h"

namespace tutti::losses {

// A bin of the reference with less power than `eps` has no phase to speak of, and counts as right.
struct SpectrumPair {
  const float* estimate;
  const float* reference;
  Index bins;
  float eps;

  TUTTI_KERNEL Complex at(const float* spectrum, Index row, Index bin) const {
    return {spectrum[2 * row * bins + bin], spectrum[(2 * row + 1) * bins + bin]};
  }
  TUTTI_KERNEL bool is_empty(Complex z) const { return z.re * z.re + z.im * z.im < eps; }
};

struct PhaseErrorsForward {
  SpectrumPair pair;
  float* errors;
  TUTTI_KERNEL void operator()(Index row, Index bin) const {
    const Complex z = pair.at(pair.estimate, row, bin);
    const Complex r = pair.at(pair.reference, row, bin);
    const float angle = maths::atan2(z.im * r.re - z.re * r.im, z.re * r.re + z.im * r.im);
    errors[row * pair.bins + bin] = pair.is_empty(r) ? 0.0F : angle;
  }
};
TUTTI_SHARE_KERNEL(PhaseErrorsForward);

// The floor keeps a nearly empty bin of the estimate from ruling the gradient.
struct PhaseErrorsBackward {
  SpectrumPair pair;
  const float* d_errors;
  float* d_estimate;
  TUTTI_KERNEL void operator()(Index row, Index bin) const {
    const Complex z = pair.at(pair.estimate, row, bin);
    const float slope =
        d_errors[row * pair.bins + bin] / maths::at_least(z.re * z.re + z.im * z.im, pair.eps);
    const float counted = pair.is_empty(pair.at(pair.reference, row, bin)) ? 0.0F : slope;
    d_estimate[2 * row * pair.bins + bin] = -z.im * counted;
    d_estimate[(2 * row + 1) * pair.bins + bin] = z.re * counted;
  }
};
TUTTI_SHARE_KERNEL(PhaseErrorsBackward);

TUTTI_KERNEL float wrapped_angle(float angle) {
  constexpr float kTurn = 6.2831853F;
  return angle - kTurn * rintf(angle / kTurn);
}

struct AntiWrapForward {
  const float* angles;
  float* distances;
  TUTTI_KERNEL void operator()(Index i) const { distances[i] = fabsf(wrapped_angle(angles[i])); }
};
TUTTI_SHARE_KERNEL(AntiWrapForward);

struct AntiWrapBackward {
  const float* angles;
  const float* d_distances;
  float* d_angles;
  TUTTI_KERNEL void operator()(Index i) const {
    d_angles[i] = d_distances[i] * maths::sign(wrapped_angle(angles[i]));
  }
};
TUTTI_SHARE_KERNEL(AntiWrapBackward);

}  // namespace tutti::losses
