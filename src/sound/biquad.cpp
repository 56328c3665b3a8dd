#include "sound/biquad.h"

#include <array>
#include <cmath>
#include <numbers>

namespace tutti {

Biquad::Biquad(BiquadShape shape, double hertz, double db, double q, Index rate) {
  const double angle = 2 * std::numbers::pi * hertz / static_cast<double>(rate);
  const double cosine = std::cos(angle);
  const double alpha = std::sin(angle) / (2 * q);
  // The denominator of each shape is its numerator for the opposite gain.
  const auto polynomial = [&](double gain) -> std::array<double, 3> {
    if (shape == BiquadShape::Peak || shape == BiquadShape::HighPass)
      return {1 + alpha * gain, -2 * cosine, 1 - alpha * gain};
    const double side = shape == BiquadShape::LowShelf ? 1 : -1;
    const double middle = gain + 1 - side * (gain - 1) * cosine;
    const double width = 2 * std::sqrt(gain) * alpha;
    return {middle + width, 2 * (side * (gain - 1) - (gain + 1) * cosine), middle - width};
  };
  const bool passes = shape == BiquadShape::HighPass;
  const double gain = passes ? 1 : std::pow(10, db / 40);
  const std::array b =
      passes ? std::array{(1 + cosine) / 2, -1 - cosine, (1 + cosine) / 2} : polynomial(gain);
  const std::array a = polynomial(1 / gain);
  b0_ = b[0] / a[0];
  b1_ = b[1] / a[0];
  b2_ = b[2] / a[0];
  a1_ = a[1] / a[0];
  a2_ = a[2] / a[0];
}

void filter_through(std::vector<Biquad> sections, std::span<float> samples) {
  for (float& sample : samples) {
    double x = sample;
    for (Biquad& section : sections) x = section.next(x);
    sample = static_cast<float>(x);
  }
}

}  // namespace tutti
