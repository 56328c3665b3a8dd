#include "infer/live_cleaner.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace tutti::infer {
namespace {

constexpr Index kLivePiece = 1024;

}  // namespace

LiveCleaner::LiveCleaner(Enhancer& enhancer, Index channels, Index rate)
    : cleaner_(enhancer, {.live = true}, {rate, channels}),
      // A whole number of frames must not be rounded up for an error in its last bit.
      latency_(std::llround(std::ceil(cleaner_.latency() * static_cast<double>(rate) - 1e-6))),
      piece_(channels),
      delayed_(channels, Samples(latency_)) {
  cleaner_.prepare(kLivePiece);
  reserve_frames(piece_, kLivePiece);
  reserve_frames(delayed_, latency_ + kLivePiece);
}

void LiveCleaner::push(const float* input, float* output, Index frames) {
  const Index channels = std::ssize(piece_);
  for (Index first = 0; first < frames; first += kLivePiece) {
    const Index count = std::min(kLivePiece, frames - first);
    separate({input + first * channels, input + (first + count) * channels}, piece_);
    append_frames(delayed_, cleaner_.push(piece_));
    hand_out(output + first * channels, count);
  }
}

void LiveCleaner::finish(float* output) {
  append_frames(delayed_, cleaner_.finish());
  hand_out(output, latency_);
}

void LiveCleaner::hand_out(float* output, Index frames) {
  if (frames_in(delayed_) < frames) throw Error("the stream is later than its latency");
  interleave(delayed_, frames, output);
  drop_frames(delayed_, frames);
}

}  // namespace tutti::infer
