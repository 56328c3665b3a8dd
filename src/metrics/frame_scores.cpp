#include "metrics/frame_scores.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "metrics/power_spectrum.h"

namespace tutti {
namespace {

Index samples_in(Index milliseconds, Index rate) { return (milliseconds * rate + 500) / 1000; }

}  // namespace

std::optional<double> segmental_snr(std::span<const float> reference,
                                    std::span<const float> estimate, Index rate) {
  const Index length = samples_in(30, rate);
  const std::vector<float> window = open_hann_window(length);
  double sum = 0;
  double frames = 0;
  for (Index first = 0; first + length <= std::ssize(reference); first += length / 4) {
    double energy = 0;
    double distortion = 0;
    for (Index i = 0; i < length; ++i) {
      const double wanted = window[i] * reference[first + i];
      const double error = window[i] * estimate[first + i] - wanted;
      energy += wanted * wanted;
      distortion += error * error;
    }
    if (energy == 0) continue;
    sum += std::clamp(10 * std::log10(energy / distortion), -10.0, 35.0);
    ++frames;
  }
  return frames > 0 ? std::optional(sum / frames) : std::nullopt;
}

std::optional<double> log_spectral_distance(std::span<const float> reference,
                                            std::span<const float> estimate, Index rate) {
  const Index length = samples_in(32, rate);
  if (std::ssize(reference) < length) return std::nullopt;
  const Index hop = length / 2;
  const Index frames = 1 + (std::ssize(reference) - length) / hop;
  PowerSpectrum spectrum(length, static_cast<Index>(std::bit_ceil<std::size_t>(length)));
  double floor = 0;
  for (Index frame = 0; frame < frames; ++frame) {
    floor = std::max(floor, 1e-8 * std::ranges::max(spectrum.at(reference, frame * hop)));
  }
  if (floor == 0) return std::nullopt;

  double sum = 0;
  std::vector<double> wanted;
  for (Index frame = 0; frame < frames; ++frame) {
    std::span<const double> bins = spectrum.at(reference, frame * hop);
    wanted.assign(bins.begin(), bins.end());
    bins = spectrum.at(estimate, frame * hop);
    double squares = 0;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      // With the power first, std::max lets a NaN through.
      const double gap = 10 * std::log10(std::max(bins[bin], floor) / std::max(wanted[bin], floor));
      squares += gap * gap;
    }
    sum += std::sqrt(squares / static_cast<double>(bins.size()));
  }
  return sum / static_cast<double>(frames);
}

}  // namespace tutti
