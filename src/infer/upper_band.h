// Carries what lies above a model's bandwidth into the output. Speech and noise come and go there
// as they do just below, so it gets the gain that the model gave to the top of its own band.
#pragma once

#include "sound/biquad.h"

namespace tutti::infer {

/// Of one channel. It looks at no later sample, and so adds no latency.
class UpperBand {
 public:
  UpperBand(Index rate, Index model_rate);

  /// The three are aligned, and at `rate`. `lower` is `input` after resampling there and back.
  void add_to(std::span<float> cleaned, std::span<const float> input, std::span<const float> lower);

 private:
  /// The power of the last few milliseconds, in the top third of the model's band.
  class TopPower {
   public:
    TopPower(Index rate, Index model_rate);
    double next(double sample, double smoothing);

   private:
    Biquad first_;
    Biquad second_;
    double power_ = 0;
  };

  double smoothing_;
  TopPower before_;
  TopPower after_;
  double upper_power_ = 0;
  double gain_ = 0;
};

}  // namespace tutti::infer
