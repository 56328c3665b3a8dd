#include "metrics/power_spectrum.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "cpu/fft/real_fft.h"

namespace tutti::metrics {

std::vector<float> open_hann_window(Index length) {
  std::vector<float> window(length);
  for (Index i = 0; i < length; ++i) {
    const double sine = std::sin(std::numbers::pi * static_cast<double>(i + 1) / (length + 1));
    window[i] = static_cast<float>(sine * sine);
  }
  return window;
}

struct PowerSpectrum::Transform {
  explicit Transform(Index size) : fft(size), samples(size), bins(size / 2 + 1) {}

  cpu::RealFft fft;
  std::vector<float> samples;
  std::vector<Complex> bins;
};

PowerSpectrum::PowerSpectrum(Index length, Index fft_size)
    : window_(open_hann_window(length)),
      transform_(std::make_unique<Transform>(fft_size)),
      powers_(fft_size / 2 + 1) {}

PowerSpectrum::PowerSpectrum(PowerSpectrum&&) noexcept = default;
PowerSpectrum::~PowerSpectrum() = default;

std::span<const double> PowerSpectrum::of(std::span<const float> frame) {
  auto* samples = transform_->samples.data();
  auto* bins = transform_->bins.data();
  std::ranges::transform(window_, frame, samples, std::multiplies());
  transform_->fft.forward(samples, bins);
  std::transform(bins, bins + powers_.size(), powers_.begin(), [](Complex bin) {
    return static_cast<double>(bin.re) * bin.re + static_cast<double>(bin.im) * bin.im;
  });
  return powers_;
}

}  // namespace tutti::metrics
