// The keys of a model or layer that works on short-time spectra.
#pragma once

#include <fmt/format.h>

#include "ops/spectral/stft.h"
#include "recipe/table.h"

namespace tutti::models {

/// The exponent of a magnitude.
constexpr recipe::Bounds kCompression{.low = 0, .high = 2, .exclude_low = true};

constexpr recipe::Bounds kFftSizes{2, 65536};
constexpr recipe::Bounds kHops{1, 32768};
constexpr ops::FrameSizes kUsualFrames{512, 256};

/// `fft_size` and `hop`.
inline ops::FrameSizes read_frame_sizes(const recipe::Table& table) {
  const ops::FrameSizes sizes{table.integer("fft_size", kUsualFrames.fft_size, kFftSizes),
                              table.integer("hop", kUsualFrames.hop, kHops)};
  if (2 * sizes.hop > sizes.fft_size) {
    table.fail("hop", fmt::format("is {}, but may be at most {}, half of fft_size", sizes.hop,
                                  sizes.fft_size / 2));
  }
  return sizes;
}

}  // namespace tutti::models
