// The change of rate that STOI begins with. Published scores were made with a short filter that is
// 6 dB down at half the lower rate. libsoxr's is silent there, which moves STOI's top band at 8 kHz
// and changes which frames count as speech.
#pragma once

#include <span>
#include <vector>

#include "core/index.h"

namespace tutti::metrics {

/// A Kaiser-windowed sinc that rejects 60 dB, with a transition a tenth as wide as its pass band.
class Polyphase {
 public:
  /// For a signal of `length` samples.
  Polyphase(Index from, Index to, Index length);

  /// Gives what is ready, and with the last piece all the rest.
  std::vector<float> push(std::span<const float> samples);

 private:
  Index up_;
  Index down_;
  Index phases_;
  /// In input samples, to either side.
  Index reach_ = 0;
  /// A row of 2 × reach for each phase.
  std::vector<float> taps_;

  Index length_;
  Index taken_ = 0;
  Index given_ = 0;
  /// From where the next output's taps begin.
  std::vector<float> held_;
};

}  // namespace tutti::metrics
