#include "metrics/polyphase.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tutti::metrics {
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

Polyphase::Polyphase(Index from, Index to, Index length)
    : up_(to / std::gcd(from, to)),
      down_(from / std::gcd(from, to)),
      phases_(std::min(up_, kMostPhases)),
      length_(length) {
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
  held_.resize(reach_ - 1);
}

std::vector<float> Polyphase::push(std::span<const float> samples) {
  if (up_ == down_ || samples.empty()) return {samples.begin(), samples.end()};
  held_.insert(held_.end(), samples.begin(), samples.end());
  taken_ += std::ssize(samples);
  const bool last = taken_ == length_;
  if (last) held_.resize(held_.size() + reach_ + 1);
  const Index end = ceil_div(std::max<Index>(last ? taken_ : taken_ - reach_, 0) * up_, down_);
  const Index first = given_ * down_ / up_;
  std::vector<float> result(end - given_);
  for (Index i = given_; i < end; ++i) {
    const Index phase = i * down_ % up_ * phases_ / up_;
    result[i - given_] =
        dot_in_lanes(&held_[i * down_ / up_ - first], &taps_[phase * 2 * reach_], 2 * reach_);
  }
  held_.erase(held_.begin(), held_.begin() + (end * down_ / up_ - first));
  given_ = end;
  return result;
}

}  // namespace tutti::metrics
