#include "sound/fir_resampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tutti {
namespace {

// A sinc under Kaiser's window, flat to 91% of the lower rate's band and 120 dB down from 100%.
constexpr Index kFirReach = 96;
constexpr double kFirCutoff = 0.9568;
constexpr double kKaiserBeta = 12.9;
/// For each sample of the lower rate. A blend of two neighbours is then good to 120 dB too.
constexpr Index kMostFirPhases = 1024;
constexpr Index kFirLanes = 32;

/// std::cyl_bessel_i would take a tenth of a second for the largest table.
double bessel_zero(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-12 * sum; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

/// At `t` samples of the lower rate from the middle.
double fir_response(double t) {
  static const double kPeak = bessel_zero(kKaiserBeta);
  if (std::abs(t) >= kFirReach) return 0;
  const double angle = std::numbers::pi * kFirCutoff * t;
  const double window = bessel_zero(kKaiserBeta * std::sqrt(1 - t * t / (kFirReach * kFirReach)));
  return kFirCutoff * (t == 0 ? 1 : std::sin(angle) / angle) * window / kPeak;
}

float fir_dot(const float* a, const float* b, Index count) {
  std::array<float, kFirLanes> lanes{};
  for (Index i = 0; i < count; i += kFirLanes) {
    for (Index lane = 0; lane < kFirLanes; ++lane) lanes[lane] += a[i + lane] * b[i + lane];
  }
#pragma GCC unroll 5
  for (Index half = kFirLanes / 2; half > 0; half /= 2) {
    for (Index lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

}  // namespace

FirResampler::FirResampler(Index channels, Index from, Index to)
    : from_(from), up_(to / std::gcd(from, to)), down_(from / std::gcd(from, to)), held_(channels) {
  if (from == to || channels == 0) return;
  const Index lower = std::min(from, to);
  const double scale = static_cast<double>(lower) / static_cast<double>(from);
  reach_ = round_up(ceil_div(kFirReach * from, lower), kFirLanes / 2);
  phases_ = std::min(up_, ceil_div(kMostFirPhases * lower, from));
  Samples taps;
  for (Index phase = 0; phase <= phases_; ++phase) {
    const double late = static_cast<double>(phase) / static_cast<double>(phases_);
    for (Index j = 1 - reach_; j <= reach_; ++j) {
      taps.push_back(static_cast<float>(scale * fir_response(scale * (j - late))));
    }
  }
  taps_ = std::make_shared<const Samples>(std::move(taps));
  for (Samples& channel : held_) channel.resize(reach_ - 1);
}

void FirResampler::reserve(Index frames) { reserve_frames(held_, frames + 2 * reach_); }

void FirResampler::push(const Channels& input, Channels& output) {
  if (held_.empty()) return;
  if (reach_ == 0) {
    given_ += frames_in(input);
    return append_frames(output, input);
  }
  append_frames(held_, input);
  const Index starts = frames_in(held_) - 2 * reach_ + 1;
  if (starts > 0) give(ceil_div(starts * up_ - phase_, down_), output);
}

void FirResampler::finish(Index length, Channels& output) {
  const Index count = std::max<Index>(length - given_, 0);
  if (reach_ == 0) {
    for (Samples& channel : output) channel.resize(channel.size() + count);
    return;
  }
  for (Samples& channel : held_) channel.resize((phase_ + count * down_) / up_ + 2 * reach_);
  give(count, output);
}

void FirResampler::give(Index count, Channels& output) {
  for (std::size_t c = 0; c < held_.size(); ++c) {
    const float* samples = held_[c].data();
    for (Index t = 0, phase = phase_; t < count; ++t) {
      output[c].push_back(filtered(samples, phase));
      for (phase += down_; phase >= up_; phase -= up_) ++samples;
    }
  }
  drop_frames(held_, (phase_ + count * down_) / up_);
  phase_ = (phase_ + count * down_) % up_;
  given_ += count;
}

float FirResampler::filtered(const float* samples, Index phase) const {
  const Index count = 2 * reach_;
  if (phases_ == up_) return fir_dot(samples, taps_->data() + phase * count, count);
  const float* row = taps_->data() + phase * phases_ / up_ * count;
  const float share = static_cast<float>(phase * phases_ % up_) / static_cast<float>(up_);
  return (1 - share) * fir_dot(samples, row, count) + share * fir_dot(samples, row + count, count);
}

}  // namespace tutti
