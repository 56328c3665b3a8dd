#include "data/audio/augment/room.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/audio/augment/filters.h"

namespace tutti::data {

Samples Room::response(Index rate, Random& random) const {
  constexpr double kCrossoverHertz = 2000;
  const auto samples_in = [&](double seconds) { return seconds * static_cast<double>(rate); };
  const Index gap = 1 + std::llround(samples_in(random.uniform(0.002, 0.012)));
  const double mixing_time = samples_in(random.uniform(0.01, 0.05));
  const double low_fall = std::pow(1e-3, 1 / samples_in(rt60));
  const double high_fall = std::pow(low_fall, random.uniform(1, 2.5));
  const double smoothing = 1 - std::exp(-2 * std::numbers::pi / samples_in(1 / kCrossoverHertz));

  Channels taps{Samples(gap + round_up(std::llround(samples_in(rt60)) + 1, 4))};
  const std::span<float> tail = std::span(taps.front()).subspan(gap);
  random.fill_normal(tail);
  double low = 0;
  double low_height = 1;
  double high_height = 1;
  for (Index t = 0; t < std::ssize(tail); ++t) {
    // Reflections arrive at a rate that grows with the square of time. Fewer are each stronger.
    const double age = static_cast<double>(t) / mixing_time;
    const double density = std::min(0.02 + age * age, 1.0);
    const bool arrives = density == 1 || random.uniform(0, 1) < density;
    const double tap = arrives ? tail[t] / std::sqrt(density) : 0;
    low += smoothing * (tap - low);
    tail[t] = static_cast<float>(low * low_height + (tap - low) * high_height);
    low_height *= low_fall;
    high_height *= high_fall;
  }
  set_energy(taps, std::pow(10, -direct_db / 10));
  taps.front().front() = 1;
  return std::move(taps.front());
}

}  // namespace tutti::data
