// SI-SDR and SNR of an estimate x against a reference s, from five sums over time. The distortion
// is a difference of those sums, so they and the gradient are in double throughout.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::losses {

/// The sums of x, s, x², x·s and s².
constexpr Index kSignalMoments = 5;

struct SumSignalMoments {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = 1024;
  const float* estimate;
  const float* reference;
  double* partials;
  Index time;
  Index pieces;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index start = row % pieces * kPiece;
    const Index first = row / pieces * time + start;
    const auto sums = team.sum(maths::at_most(time - start, Index{kPiece}), [&](Index i) {
      const double x = estimate[first + i];
      const double s = reference[first + i];
      return std::array{x, s, x * x, x * s, s * s};
    });
    team.once([&] {
      for (Index j = 0; j < kSignalMoments; ++j) partials[row * kSignalMoments + j] = sums[j];
    });
  }
};
TUTTI_SHARE_KERNEL(SumSignalMoments);

struct SignalRatioRule {
  /// Of the whole signal.
  Index time;
  double eps;
  bool scale_invariant;
};

/// The loss of one signal, and its gradient: a·(x − mean of x) + b·(s − mean of s).
struct SignalRatio {
  static constexpr double kDecibels = 4.342944819032518;  // 10 / ln 10
  double estimate_mean;
  double reference_mean;
  double loss;
  double a;
  double b;
};

TUTTI_KERNEL SignalRatio signal_ratio(const double* sums, const SignalRatioRule& rule) {
  const double per_sample = rule.scale_invariant ? 1 / static_cast<double>(rule.time) : 0;
  const double x_mean = sums[0] * per_sample;
  const double s_mean = sums[1] * per_sample;
  const double xx = sums[2] - x_mean * sums[0];
  const double xs = sums[3] - x_mean * sums[1];
  // Rounding can leave an energy just below zero.
  const double ss = maths::at_least(sums[4] - s_mean * sums[1], 0.0);
  // The target is scale·s, and the gradient of the scale is scale_slope·s.
  const double scale_slope = rule.scale_invariant ? 1 / (ss + rule.eps) : 0;
  const double scale = rule.scale_invariant ? xs / (ss + rule.eps) : 1;
  const double target = scale * scale * ss + rule.eps;
  const double distortion = maths::at_least(xx - scale * (2 * xs - scale * ss), 0.0) + rule.eps;
  const double a = 2 * SignalRatio::kDecibels / distortion;
  return {x_mean, s_mean,
          SignalRatio::kDecibels * maths::log(static_cast<float>(distortion / target)), a,
          -a * (scale + scale_slope * (xs - scale * ss + scale * ss * distortion / target))};
}

struct SignalRatioForward {
  const double* sums;
  double* losses;
  SignalRatioRule rule;
  TUTTI_KERNEL void operator()(Index signal) const {
    losses[signal] = signal_ratio(sums + signal * kSignalMoments, rule).loss;
  }
};
TUTTI_SHARE_KERNEL(SignalRatioForward);

// A row is a piece of one signal.
struct SignalRatioBackward {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kPiece = SumSignalMoments::kPiece;
  const float* estimate;
  const float* reference;
  const double* sums;
  const double* d_losses;
  float* d_estimate;
  Index time;
  Index pieces;
  SignalRatioRule rule;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index signal = row / pieces;
    const Index start = row % pieces * kPiece;
    const Index first = signal * time + start;
    const SignalRatio ratio = signal_ratio(sums + signal * kSignalMoments, rule);
    const double a = d_losses[signal] * ratio.a;
    const double b = d_losses[signal] * ratio.b;
    team.each(maths::at_most(time - start, Index{kPiece}), [&](Index i) {
      d_estimate[first + i] = static_cast<float>(a * (estimate[first + i] - ratio.estimate_mean) +
                                                 b * (reference[first + i] - ratio.reference_mean));
    });
  }
};
TUTTI_SHARE_KERNEL(SignalRatioBackward);

}  // namespace tutti::losses
