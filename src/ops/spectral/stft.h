// The short-time Fourier transform inside a model, and its inverse.
//
// Frame f ends just before sample (f + 1)·hop, as in a live stream, and the signal is zero outside
// its length. Every frame that touches the signal is there, so the inverse is exact to both ends.
// A spectrum is [examples, frames, 2·channels·bins]: the real parts, channel by channel, and then
// the imaginary parts.
#pragma once

#include "graph/graph.h"
#include "ops/spectral/window_function.h"

namespace tutti::ops {

/// The hop is at most half the size.
struct FrameSizes {
  Index fft_size;
  Index hop;
  WindowFunction window{.root = true};

  Index bins() const { return fft_size / 2 + 1; }
  Index overlap() const { return fft_size - hop; }
};

/// `x` is [examples, time, channels].
Value stft(Value x, FrameSizes sizes);

/// Gives every sample whose frames are all there: up to hop - 1 more than `stft` took.
Value inverse_stft(Value spectrum, FrameSizes sizes);

/// From such a spectrum to [examples, frames, bins, 2·channels], whose last axis still has the real
/// parts and then the imaginary ones; and back.
Value with_frequency_axis(Value spectrum, Index bins);
Value without_frequency_axis(Value spectrum);

}  // namespace tutti::ops
