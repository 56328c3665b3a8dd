#include "losses/spectral/mel_filters.h"

#include <cmath>

namespace tutti::losses {
namespace {

// The scale is linear up to 1 kHz, which is 15 mel. From there, 27 mel are a factor of 6.4.
double mel_of(double hz) {
  return hz < 1000 ? hz * 15 / 1000 : 15 + 27 * std::log(hz / 1000) / std::log(6.4);
}

double hz_of(double mel) {
  return mel < 15 ? mel * 1000 / 15 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

std::vector<double> mel_corners(Index filters, double min_hz, double max_hz) {
  std::vector<double> corners(filters + 2);
  for (Index i = 0; i < std::ssize(corners); ++i) {
    const double part = static_cast<double>(i) / static_cast<double>(filters + 1);
    corners[i] = hz_of(std::lerp(mel_of(min_hz), mel_of(max_hz), part));
  }
  // Rounding must not give a sliver of weight to a bin that lies on either end.
  corners.front() = min_hz;
  corners.back() = max_hz;
  return corners;
}

}  // namespace

MelFilters::MelFilters(Index filters, Index fft_size, Index sample_rate, double min_hz,
                       double max_hz)
    : spans(fft_size / 2 + 1), rising(spans.size()), falling(spans.size()), starts(filters + 2) {
  const std::vector<double> corners = mel_corners(filters, min_hz, max_hz);
  const auto hz = [&](Index k) {
    return static_cast<double>(k * sample_rate) / static_cast<double>(fft_size);
  };
  const auto peak = [&](Index m) {
    return m >= 0 && m < filters ? 2 / (corners[m + 2] - corners[m]) : 0;
  };
  Index k = 0;
  while (k < std::ssize(spans) && hz(k) < min_hz) ++k;
  for (Index span = 0; span <= filters; ++span) {
    starts[span] = static_cast<float>(k);
    for (; k < std::ssize(spans) && hz(k) < corners[span + 1]; ++k) {
      const double part = (hz(k) - corners[span]) / (corners[span + 1] - corners[span]);
      spans[k] = static_cast<float>(span);
      rising[k] = static_cast<float>(part * peak(span));
      falling[k] = static_cast<float>((1 - part) * peak(span - 1));
    }
  }
  starts.back() = static_cast<float>(k);
}

std::vector<double> MelFilters::gains() const {
  std::vector<double> sums(count());
  for (std::size_t k = 0; k < spans.size(); ++k) {
    const auto span = static_cast<Index>(spans[k]);
    if (span < count()) sums[span] += rising[k];
    if (span > 0) sums[span - 1] += falling[k];
  }
  return sums;
}

std::vector<float> MelFilters::packed() const {
  std::vector<float> all = spans;
  for (const auto* part : {&rising, &falling, &starts}) {
    all.insert(all.end(), part->begin(), part->end());
  }
  return all;
}

}  // namespace tutti::losses
