#include "metrics/polyphase.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tutti {
namespace {

constexpr double kRejection = 60;
/// Every usual rate needs fewer. Others have their positions rounded, to keep the table small.
constexpr Index kMostPhases = 500;
constexpr Index kLanes = 16;

// std::cyl_bessel_i is slow, and writes to a global variable.
double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; k < 20; ++k) {
    term *= x * x / (4 * k * k);
    sum += term;
  }
  return sum;
}

/// `count` is a multiple of the lanes, whose sums vectorise in a fixed order.
float dot_in_lanes(const float* a, const float* b, Index count) {
  std::array<float, kLanes> sums{};
  for (Index first = 0; first < count; first += kLanes) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) sums[lane] += a[first + lane] * b[first + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

}  // namespace

Polyphase::Polyphase(Index from, Index to)
    : up_(to / std::gcd(from, to)),
      down_(from / std::gcd(from, to)),
      phases_(std::min(up_, kMostPhases)) {
  // Kaiser's formulas for the window's shape and length, on the grid that both rates lie on.
  const double cutoff = 0.5 / static_cast<double>(std::max(up_, down_));
  const double beta = 0.1102 * (kRejection - 8.7);
  const double half = std::ceil((kRejection - 8) / (28.714 * cutoff / 10));
  reach_ = round_up(static_cast<Index>(half) / up_ + 1, kLanes / 2);

  taps_.resize(phases_ * 2 * reach_);
  for (Index i = 0; i < std::ssize(taps_); ++i) {
    const Index phase = i / (2 * reach_) * up_ / phases_;
    const auto distance = static_cast<double>((i % (2 * reach_) - reach_ + 1) * up_ - phase);
    if (std::abs(distance) > half) continue;
    const double angle = 2 * std::numbers::pi * cutoff * distance;
    const double window = bessel_i0(beta * std::sqrt(1 - distance * distance / (half * half)));
    taps_[i] = static_cast<float>(window * (distance == 0 ? 1 : std::sin(angle) / angle));
  }
  const double gain = std::accumulate(taps_.begin(), taps_.end(), 0.0) / phases_;
  for (float& tap : taps_) tap = static_cast<float>(tap / gain);
}

std::vector<float> Polyphase::resample(std::span<const float> signal) const {
  if (up_ == down_) return {signal.begin(), signal.end()};
  std::vector<float> padded(signal.size() + 2 * reach_);
  std::ranges::copy(signal, padded.begin() + reach_ - 1);
  std::vector<float> result(ceil_div(std::ssize(signal) * up_, down_));
  for (Index i = 0; i < std::ssize(result); ++i) {
    const Index phase = i * down_ % up_ * phases_ / up_;
    result[i] = dot_in_lanes(&padded[i * down_ / up_], &taps_[phase * 2 * reach_], 2 * reach_);
  }
  return result;
}

}  // namespace tutti
