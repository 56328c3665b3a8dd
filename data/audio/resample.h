// Changes of sample rate, on libsoxr. Each signal gets a fresh resampler, so no clip depends on the
// one before.
#pragma once

#include <memory>
#include <span>

#include "data/audio/io/audio_file.h"

namespace tutti::data {

/// At least one sample.
Index resampled_length(Index length, Index from, Index to);

/// Gives exactly `length` samples, aligned with the input.
Samples resample(std::span<const float> samples, Index from, Index to, Index length);

/// The same for a signal that comes in pieces, whose sizes do not change the result.
class Resampler {
 public:
  /// A `live` one gives each sample as early as the filter allows, at several times the cost.
  Resampler(Index from, Index to, bool live = false);

  Samples push(std::span<const float> samples);
  /// The rest, so that `length` samples have come out in all.
  Samples finish(Index length);

  /// Of a live one: the most seconds by which its output trails its input.
  double latency() const;

 private:
  /// Null `samples` flush.
  Samples process(const float* samples, Index count);
  /// Adds the whole response to `samples` into the sums.
  void respond(std::span<const float> samples);
  Index outputs_before(Index input) const;

  Index from_;
  Index to_;
  std::shared_ptr<void> soxr_;
  Index given_ = 0;

  // For a live one. The first two are in input samples.
  Index reach_ = 0;
  Index step_ = 0;
  Samples waiting_;
  Index taken_ = 0;
  /// The output from `given_` on, as far as it is known.
  Samples sums_;
  /// What libsoxr has taken and given, with the silence between the steps.
  Index fed_ = 0;
  Index drained_ = 0;
};

}  // namespace tutti::data
