// The keys of a model or layer that works on short-time spectra.
#pragma once

#include <fmt/format.h>

#include "core/error.h"
#include "ops/spectral/stft.h"
#include "recipe/table.h"

namespace tutti::models {

/// The exponent of a magnitude.
constexpr recipe::Bounds kCompression{.low = 0, .high = 2, .exclude_low = true};

constexpr recipe::Bounds kFftSizes{2, 65536};
constexpr recipe::Bounds kHops{1, 32768};
constexpr ops::FrameSizes kUsualFrames{512, 256};

/// `fft_size` and `hop`.
inline ops::FrameSizes read_frame_sizes(const recipe::Table& table,
                                        ops::FrameSizes usual = kUsualFrames) {
  const ops::FrameSizes sizes{table.integer("fft_size", usual.fft_size, kFftSizes),
                              table.integer("hop", usual.hop, kHops), usual.window};
  if (2 * sizes.hop > sizes.fft_size) {
    table.fail("hop", fmt::format("is {}, but may be at most {}, half of fft_size", sizes.hop,
                                  sizes.fft_size / 2));
  }
  return sizes;
}

inline void expect_one_channel(Value waveform) {
  if (waveform.extent(-1) == 1) return;
  throw InputError(
      R"(it takes one channel, not {}; data.channel_mode = "each" gives it each alone)",
      waveform.extent(-1));
}

}  // namespace tutti::models
