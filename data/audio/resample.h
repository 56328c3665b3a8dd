// Changes of sample rate, on libsoxr. Each signal gets a fresh resampler, so no clip depends on the
// one before.
#pragma once

#include <memory>
#include <span>

#include "sound/samples.h"

namespace tutti::data {

/// Gives exactly `length` samples, aligned with the input.
Samples resample(std::span<const float> samples, Index from, Index to, Index length);

/// The same for a signal that comes in pieces, whose sizes do not change the result.
class Resampler {
 public:
  Resampler(Index from, Index to);

  Samples push(std::span<const float> samples);
  /// The rest, so that `length` samples have come out in all.
  Samples finish(Index length);

 private:
  /// Null `samples` flush.
  Samples process(const float* samples, Index count);

  Index from_;
  Index to_;
  std::shared_ptr<void> soxr_;
  Index given_ = 0;
};

}  // namespace tutti::data
