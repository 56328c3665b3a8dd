// Cleans in an audio callback: as many frames out as in, late by a fixed number.
#pragma once

#include "infer/cleaner.h"

namespace tutti::infer {

/// Frames are interleaved. The model must be able to stream, and on the CPU `push` and
/// `set_dry_mix` neither allocate nor lock.
class LiveCleaner {
 public:
  LiveCleaner(Enhancer& enhancer, Index channels, Index rate);

  /// In frames. So many zeros come first.
  Index latency() const { return latency_; }
  void set_dry_mix(double share) { cleaner_.set_dry_mix(share); }

  /// The two may be the same memory.
  void push(const float* input, float* output, Index frames);
  /// Gives the last `latency()` frames. Nothing may follow.
  void finish(float* output);

 private:
  void hand_out(float* output, Index frames);

  Cleaner cleaner_;
  Index latency_;
  Channels piece_;
  Channels delayed_;
};

}  // namespace tutti::infer
