// The change of rate that STOI begins with. Published scores were made with a short filter that is
// 6 dB down at half the lower rate. libsoxr's is silent there, which moves STOI's top band at 8 kHz
// and changes which frames count as speech.
#pragma once

#include <span>
#include <vector>

#include "core/index.h"

namespace tutti {

/// A Kaiser-windowed sinc that rejects 60 dB, with a transition a tenth as wide as its pass band.
class Polyphase {
 public:
  Polyphase(Index from, Index to);

  std::vector<float> resample(std::span<const float> signal) const;

 private:
  Index up_;
  Index down_;
  Index phases_;
  /// In input samples, to either side.
  Index reach_ = 0;
  /// A row of 2 × reach for each phase.
  std::vector<float> taps_;
};

}  // namespace tutti
