// The power spectra of windowed frames, one at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/index.h"

namespace tutti::metrics {

/// Symmetric, and without the zero at either end.
std::vector<float> open_hann_window(Index length);

class PowerSpectrum {
 public:
  /// Each frame has `length` samples under that window, and is filled with zeros to `fft_size`.
  PowerSpectrum(Index length, Index fft_size);
  PowerSpectrum(PowerSpectrum&&) noexcept;
  ~PowerSpectrum();

  /// It lasts until the next call.
  std::span<const double> of(std::span<const float> frame);

 private:
  struct Transform;

  std::vector<float> window_;
  std::unique_ptr<Transform> transform_;
  std::vector<double> powers_;
};

}  // namespace tutti::metrics
