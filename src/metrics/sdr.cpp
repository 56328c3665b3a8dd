#include "metrics/sdr.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tutti::metrics {
namespace {

double decibels(double signal, double distortion) {
  if (signal == 0) return -kMaxDecibels;
  return std::clamp(10 * std::log10(signal / distortion), -kMaxDecibels, kMaxDecibels);
}

double mean(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double square(double value) { return value * value; }

}  // namespace

SiSdr::Fit SiSdr::fitted(std::span<const float> reference, std::span<const float> estimate) {
  Fit fit{static_cast<double>(reference.size()), mean(reference), mean(estimate)};
  for (std::size_t i = 0; i < reference.size(); ++i) {
    fit.energy += square(reference[i] - fit.reference_mean);
    fit.product += (reference[i] - fit.reference_mean) * (estimate[i] - fit.estimate_mean);
  }
  const double scale = fit.scale();
  for (std::size_t i = 0; i < reference.size(); ++i) {
    fit.distortion +=
        square((estimate[i] - fit.estimate_mean) - scale * (reference[i] - fit.reference_mean));
  }
  return fit;
}

// The distortion only ever gains squares. As a difference of energies it would cancel where the
// estimate is good.
SiSdr::Fit SiSdr::merged(const Fit& a, const Fit& b) {
  const double share = b.count / (a.count + b.count);
  const double weight = a.count * share;
  const double reference_gap = b.reference_mean - a.reference_mean;
  const double estimate_gap = b.estimate_mean - a.estimate_mean;
  Fit fit{.count = a.count + b.count,
          .reference_mean = a.reference_mean + share * reference_gap,
          .estimate_mean = a.estimate_mean + share * estimate_gap,
          .energy = a.energy + b.energy + weight * square(reference_gap),
          .product = a.product + b.product + weight * reference_gap * estimate_gap};
  fit.distortion = weight * square(estimate_gap - fit.scale() * reference_gap);
  for (const Fit* part : {&a, &b}) {
    fit.distortion += part->distortion + part->energy * square(fit.scale() - part->scale());
  }
  return fit;
}

void SiSdr::add(std::span<const float> reference, std::span<const float> estimate) {
  if (reference.empty()) return;
  const Fit piece = fitted(reference, estimate);
  fit_ = fit_.count == 0 ? piece : merged(fit_, piece);
}

std::optional<double> SiSdr::value() const {
  if (fit_.energy == 0) return std::nullopt;
  return decibels(square(fit_.scale()) * fit_.energy, fit_.distortion);
}

void Snr::add(std::span<const float> reference, std::span<const float> estimate) {
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const double wanted = reference[i];
    energy_ += square(wanted);
    distortion_ += square(estimate[i] - wanted);
  }
}

std::optional<double> Snr::value() const {
  if (energy_ == 0) return std::nullopt;
  return decibels(energy_, distortion_);
}

std::optional<double> si_sdr(std::span<const float> reference, std::span<const float> estimate) {
  SiSdr ratio;
  ratio.add(reference, estimate);
  return ratio.value();
}

std::optional<double> snr(std::span<const float> reference, std::span<const float> estimate) {
  Snr ratio;
  ratio.add(reference, estimate);
  return ratio.value();
}

}  // namespace tutti::metrics
