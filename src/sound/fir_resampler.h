// A change of rate by a polyphase filter, which gives each sample as early as the filter allows and
// need not allocate. libsoxr, whose high-quality filter this one is like, does neither.
#pragma once

#include <memory>

#include "sound/samples.h"

namespace tutti {

/// The output is aligned with the input, and does not depend on the sizes of the pieces.
class FirResampler {
 public:
  /// With no channels it does nothing.
  FirResampler(Index channels, Index from, Index to);

  /// No push of up to that many frames will allocate, if its output has room.
  void reserve(Index frames);
  /// Appends what is ready to `output`.
  void push(const Channels& input, Channels& output);
  /// Appends the rest, so that `length` frames have come out in all.
  void finish(Index length, Channels& output);

  /// The most seconds by which the output trails the input.
  double latency() const { return static_cast<double>(reach_) / static_cast<double>(from_); }

 private:
  void give(Index count, Channels& output);
  /// Writes `count` outputs from the present phase on, and the same for each further period.
  template <Index kWindows>
  void filter(const float* samples, Index count, float* output) const;

  Index from_;
  /// The ratio in its lowest terms: `up_` outputs for `down_` inputs.
  Index up_;
  Index down_;
  /// Half the taps; 0 for equal rates.
  Index reach_ = 0;
  /// Rows of taps. If there are fewer than `up_`, two are blended.
  Index phases_ = 0;
  std::shared_ptr<const Samples> taps_;

  /// The input from the next output's first tap on.
  Channels held_;
  /// That output lies `phase_ / up_` of a sample behind the middle of its taps.
  Index phase_ = 0;
  Index given_ = 0;
};

}  // namespace tutti
