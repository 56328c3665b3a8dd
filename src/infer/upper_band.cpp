#include "infer/upper_band.h"

#include <algorithm>
#include <cmath>

namespace tutti::infer {
namespace {

constexpr double kPowerSeconds = 0.004;
/// Far under a 24-bit step.
constexpr double kLeastPower = 1e-20;
/// An "s" may have this many times as much power above the model's band as at its top. What has
/// more is noise that the model never heard.
constexpr double kMostUpperShare = 10;

Biquad top_filter(Index rate, Index model_rate, double q) {
  return {BiquadShape::HighPass, static_cast<double>(model_rate) / 3, 0, q, rate};
}

}  // namespace

// Together the two are a Butterworth filter.
UpperBand::TopPower::TopPower(Index rate, Index model_rate)
    : first_(top_filter(rate, model_rate, 0.5412)), second_(top_filter(rate, model_rate, 1.3066)) {}

double UpperBand::TopPower::next(double sample, double smoothing) {
  const double top = second_.next(first_.next(sample));
  return power_ += smoothing * (top * top + kLeastPower - power_);
}

UpperBand::UpperBand(Index rate, Index model_rate)
    : smoothing_(1 - std::exp(-1 / (kPowerSeconds * static_cast<double>(rate)))),
      before_(rate, model_rate),
      after_(rate, model_rate) {}

void UpperBand::add_to(std::span<float> cleaned, std::span<const float> input,
                       std::span<const float> lower) {
  for (std::size_t t = 0; t < cleaned.size(); ++t) {
    const double upper = input[t] - lower[t];
    upper_power_ += smoothing_ * (upper * upper + kLeastPower - upper_power_);
    const double before =
        std::max(before_.next(lower[t], smoothing_), upper_power_ / kMostUpperShare);
    const double wanted = std::sqrt(std::min(after_.next(cleaned[t], smoothing_) / before, 1.0));
    // A gain that jumped would spread the band downwards.
    gain_ += 4 * smoothing_ * (wanted - gain_);
    cleaned[t] += static_cast<float>(gain_ * upper);
  }
}

}  // namespace tutti::infer
