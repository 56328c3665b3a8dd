#include "metrics/frame_scores.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tutti::metrics {
namespace {

Index samples_in(Index milliseconds, Index rate) { return (milliseconds * rate + 500) / 1000; }

Framer spectral_frames(Index rate) { return {samples_in(32, rate), samples_in(32, rate) / 2}; }

PowerSpectrum frame_spectrum(Index rate) {
  const Index length = samples_in(32, rate);
  return {length, static_cast<Index>(std::bit_ceil<std::size_t>(length))};
}

}  // namespace

SegmentalSnr::SegmentalSnr(Index rate)
    : window_(open_hann_window(samples_in(30, rate))),
      wanted_(std::ssize(window_), std::ssize(window_) / 4),
      got_(wanted_) {}

void SegmentalSnr::add(std::span<const float> reference, std::span<const float> estimate) {
  const auto references = wanted_.push(reference);
  const auto estimates = got_.push(estimate);
  for (std::size_t frame = 0; frame < references.size(); ++frame) {
    double energy = 0;
    double distortion = 0;
    for (std::size_t i = 0; i < window_.size(); ++i) {
      const double wanted = window_[i] * references[frame][i];
      const double error = window_[i] * estimates[frame][i] - wanted;
      energy += wanted * wanted;
      distortion += error * error;
    }
    if (energy == 0) continue;
    sum_ += std::clamp(10 * std::log10(energy / distortion), -10.0, 35.0);
    ++frames_;
  }
}

std::optional<double> SegmentalSnr::value() const {
  return frames_ > 0 ? std::optional(sum_ / frames_) : std::nullopt;
}

StrongestBin::StrongestBin(Index rate)
    : framer_(spectral_frames(rate)), spectrum_(frame_spectrum(rate)) {}

void StrongestBin::add(std::span<const float> reference) {
  for (const auto frame : framer_.push(reference)) {
    power_ = std::max(power_, std::ranges::max(spectrum_.of(frame)));
  }
}

LogSpectralDistance::LogSpectralDistance(const StrongestBin& strongest, Index rate)
    : floor_(1e-8 * strongest.power()),
      wanted_(spectral_frames(rate)),
      got_(wanted_),
      spectrum_(frame_spectrum(rate)) {}

void LogSpectralDistance::add(std::span<const float> reference, std::span<const float> estimate) {
  if (floor_ == 0) return;
  const auto references = wanted_.push(reference);
  const auto estimates = got_.push(estimate);
  std::vector<double> wanted;
  for (std::size_t frame = 0; frame < references.size(); ++frame) {
    std::span<const double> bins = spectrum_.of(references[frame]);
    wanted.assign(bins.begin(), bins.end());
    bins = spectrum_.of(estimates[frame]);
    double squares = 0;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      // With the power first, std::max lets a NaN through.
      const double gap =
          10 * std::log10(std::max(bins[bin], floor_) / std::max(wanted[bin], floor_));
      squares += gap * gap;
    }
    sum_ += std::sqrt(squares / static_cast<double>(bins.size()));
    ++frames_;
  }
}

std::optional<double> LogSpectralDistance::value() const {
  return frames_ > 0 ? std::optional(sum_ / frames_) : std::nullopt;
}

}  // namespace tutti::metrics
