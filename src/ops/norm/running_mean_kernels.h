// An exponential mean along time, as a scan: each member of a team takes one piece of a signal.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::ops {

// A row is one channel of one example. Its state is the fading sum, and the same sum of ones.
struct RunningMeans {
  static constexpr Form kForm = Form::Rows;
  static constexpr Index kMostPieces = 128;
  const float* x;
  /// [examples, 2, channels]; both may be null.
  const float* state;
  float* next_state;
  float* y;
  Index time;
  Index channels;
  Index pieces;
  double decay;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index first = row / channels * time * channels + row % channels;
    const Index slot = row / channels * 2 * channels + row % channels;
    const Index length = (time + pieces - 1) / pieces;
    // At the start of each piece. At first, what the piece before adds by itself.
    float* sums = team.template shared<3 * kMostPieces>();
    float* weights = sums + kMostPieces;
    float* fades = weights + kMostPieces;
    team.each(pieces - 1, [&](Index piece) {
      double sum = 0;
      double weight = 0;
      double fade = 1;
      const Index end = maths::at_most((piece + 1) * length, time);
      for (Index t = piece * length; t < end; ++t) {
        sum = decay * sum + x[first + t * channels];
        weight = decay * weight + 1;
        fade *= decay;
      }
      sums[piece + 1] = static_cast<float>(sum);
      weights[piece + 1] = static_cast<float>(weight);
      fades[piece + 1] = static_cast<float>(fade);
    });
    team.each(1, [&](Index /*only*/) {
      sums[0] = state != nullptr ? state[slot] : 0;
      weights[0] = state != nullptr ? state[slot + channels] : 0;
      for (Index piece = 1; piece < pieces; ++piece) {
        sums[piece] += fades[piece] * sums[piece - 1];
        weights[piece] += fades[piece] * weights[piece - 1];
      }
    });
    team.each(pieces, [&](Index piece) {
      double sum = sums[piece];
      double weight = weights[piece];
      const Index end = maths::at_most((piece + 1) * length, time);
      for (Index t = piece * length; t < end; ++t) {
        sum = decay * sum + x[first + t * channels];
        weight = decay * weight + 1;
        y[first + t * channels] = static_cast<float>(sum) / static_cast<float>(weight);
      }
      if (next_state == nullptr || piece + 1 < pieces) return;
      next_state[slot] = static_cast<float>(sum);
      next_state[slot + channels] = static_cast<float>(weight);
    });
  }
};
TUTTI_SHARE_KERNEL(RunningMeans);

// The same scan from the end, of dy over the weights. It runs only where x has a gradient, which a
// model's input has not, so one thread takes a whole row.
struct RunningMeansBackward {
  const float* dy;
  float* dx;
  Index time;
  Index channels;
  double decay;

  TUTTI_KERNEL void operator()(Index row) const {
    const Index first = row / channels * time * channels + row % channels;
    double weight = 0;
    for (Index t = 0; t < time; ++t) {
      weight = decay * weight + 1;
      dx[first + t * channels] = dy[first + t * channels] / static_cast<float>(weight);
    }
    double sum = 0;
    for (Index t = time - 1; t >= 0; --t) {
      sum = decay * sum + dx[first + t * channels];
      dx[first + t * channels] = static_cast<float>(sum);
    }
  }
};
TUTTI_SHARE_KERNEL(RunningMeansBackward);

}  // namespace tutti::ops
