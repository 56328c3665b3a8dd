// Measures the offset and the level of one example, piece by piece.
#pragma once

#include <optional>

#include "sound/samples.h"

namespace tutti {

/// Of noisy speech in the field's corpora, in dB of full scale.
constexpr double kUsualLevelDb = -24;

class LevelMeter {
 public:
  LevelMeter(Index channels, Index rate);

  void add(const Channels& frames);

  Index length() const { return static_cast<Index>(mix_.count); }
  double offset(Index channel) const { return channels_[channel].whole.mean(); }
  /// Of the channels' mean; unbiased.
  double deviation() const;
  /// The mean power of the blocks of 0.4 s, without those that lie 10 dB under the mean of all, so
  /// that pauses do not count. Empty for silence.
  std::optional<double> level_db() const;

 private:
  /// The sums are of distances from the first sample, so an offset cannot cancel them.
  struct Moments {
    double count = 0;
    double origin = 0;
    double sum = 0;
    double squares = 0;

    void add(double sample);
    double mean() const { return origin + sum / std::max(count, 1.0); }
    /// About the mean.
    double energy() const { return std::max(squares - sum * sum / std::max(count, 1.0), 0.0); }
  };

  struct Channel {
    Moments whole;
    Moments block;
  };

  double block_power() const;

  Index block_length_;
  std::vector<Channel> channels_;
  Moments mix_;
  std::vector<float> powers_;
};

}  // namespace tutti
