#include "sound/fir_resampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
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
constexpr Index kFirLanes = 16;
constexpr Index kFirWindows = 4;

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

using FirVector = float __attribute__((vector_size(32)));

FirVector fir_load(const float* from) {
  FirVector vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

/// One row of taps on windows that lie `apart`. Their number does not change a bit of any.
template <Index kWindows>
std::array<float, kWindows> fir_dots(const float* samples, Index apart, const float* taps,
                                     Index count) {
  std::array<FirVector, kWindows> even{};
  std::array<FirVector, kWindows> odd{};
  for (Index i = 0; i < count; i += kFirLanes) {
#pragma GCC unroll 4
    for (Index w = 0; w < kWindows; ++w) {
      even[w] += fir_load(samples + w * apart + i) * fir_load(taps + i);
      odd[w] += fir_load(samples + w * apart + i + 8) * fir_load(taps + i + 8);
    }
  }
  std::array<float, kWindows> sums;
#pragma GCC unroll 4
  for (Index w = 0; w < kWindows; ++w) {
    FirVector v = even[w] + odd[w];
    v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
    v += __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
    sums[w] = v[0] + v[1];
  }
  return sums;
}

}  // namespace

FirResampler::FirResampler(Index channels, Index from, Index to)
    : from_(from), up_(to / std::gcd(from, to)), down_(from / std::gcd(from, to)), held_(channels) {
  if (from == to || channels == 0) return;
  const Index lower = std::min(from, to);
  const double scale = static_cast<double>(lower) / static_cast<double>(from);
  reach_ = round_up(ceil_div(kFirReach * from, lower), kFirLanes);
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

template <Index kWindows>
void FirResampler::filter(const float* samples, Index count, float* output) const {
  const Index taps = 2 * reach_;
  for (Index t = 0, phase = phase_; t < count; ++t) {
    const Index row = phases_ == up_ ? phase : phase * phases_ / up_;
    auto sums = fir_dots<kWindows>(samples, down_, taps_->data() + row * taps, taps);
    if (phases_ != up_) {
      const auto next = fir_dots<kWindows>(samples, down_, taps_->data() + (row + 1) * taps, taps);
      const float share = static_cast<float>(phase * phases_ % up_) / static_cast<float>(up_);
      for (Index w = 0; w < kWindows; ++w) sums[w] = (1 - share) * sums[w] + share * next[w];
    }
    for (Index w = 0; w < kWindows; ++w) output[t + w * up_] = sums[w];
    for (phase += down_; phase >= up_; phase -= up_) ++samples;
  }
}

void FirResampler::give(Index count, Channels& output) {
  for (std::size_t c = 0; c < held_.size(); ++c) {
    output[c].resize(output[c].size() + count);
    float* next = output[c].data() + output[c].size() - count;
    const float* samples = held_[c].data();
    Index left = count;
    // Outputs that lie `up_` apart have the same phase, and so load their taps once.
    for (; left >= kFirWindows * up_; left -= kFirWindows * up_) {
      filter<kFirWindows>(samples, up_, next);
      samples += kFirWindows * down_;
      next += kFirWindows * up_;
    }
    filter<1>(samples, left, next);
  }
  drop_frames(held_, (phase_ + count * down_) / up_);
  phase_ = (phase_ + count * down_) % up_;
  given_ += count;
}

}  // namespace tutti
