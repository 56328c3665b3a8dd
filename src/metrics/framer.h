// Cuts frames from a signal that comes in pieces.
#pragma once

#include <span>
#include <vector>

#include "core/index.h"

namespace tutti::metrics {

class Framer {
 public:
  Framer(Index length, Index hop) : length_(length), hop_(hop) {}

  /// Gives each frame that is now complete. They last until the next call.
  std::vector<std::span<const float>> push(std::span<const float> samples) {
    held_.erase(held_.begin(), held_.begin() + next_);
    held_.insert(held_.end(), samples.begin(), samples.end());
    std::vector<std::span<const float>> frames;
    for (next_ = 0; next_ + length_ <= std::ssize(held_); next_ += hop_) {
      frames.emplace_back(&held_[next_], length_);
    }
    return frames;
  }

 private:
  Index length_;
  Index hop_;
  std::vector<float> held_;
  Index next_ = 0;
};

}  // namespace tutti::metrics
