// STOI's correlations between short runs of two envelopes. Frame numbers are kept as floats.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti::losses {

constexpr Index kStoiSegmentFrames = 30;

// Lines up the frames of one example that lie within 40 dB of its loudest.
struct OrderLoudFrames {
  const float* power;
  /// The frame in each place of that line, and the place of each frame; or -1.
  float* order;
  float* places;
  Index frames;

  TUTTI_KERNEL void operator()(Index example) const {
    const Index first = example * frames;
    // The floor leaves a silent reference without frames.
    float least = 1e-8F;
    for (Index f = 0; f < frames; ++f) least = maths::at_least(least, 1e-4F * power[first + f]);
    Index count = 0;
    for (Index f = 0; f < frames; ++f) {
      const bool loud = !(power[first + f] <= least);
      places[first + f] = loud ? static_cast<float>(count) : -1.0F;
      if (loud) order[first + count++] = static_cast<float>(f);
    }
    for (; count < frames; ++count) order[first + count] = -1;
  }
};
TUTTI_SHARE_KERNEL(OrderLoudFrames);

struct StoiEnvelopes {
  const float* estimate;
  const float* reference;
  const float* order;
  Index frames;
  Index bands;

  /// `row` counts the places of all examples.
  TUTTI_KERNEL bool starts_segment(Index row) const {
    return row % frames + kStoiSegmentFrames <= frames && order[row + kStoiSegmentFrames - 1] >= 0;
  }
};

// The estimate y is brought to the energy of the reference x, and cut off at 15 dB of distortion,
// which gives z. That is correlated with x.
class StoiSegment {
 public:
  TUTTI_KERNEL StoiSegment(const StoiEnvelopes& all, Index row, Index band) {
    float x_energy = 0;
    for (Index j = 0; j < kStoiSegmentFrames; ++j) {
      const Index frame = row - row % all.frames + static_cast<Index>(all.order[row + j]);
      x_[j] = all.reference[frame * all.bands + band];
      y_[j] = all.estimate[frame * all.bands + band];
      x_energy += x_[j] * x_[j];
      y_energy_ += y_[j] * y_[j];
    }
    gain_ = sqrtf(x_energy / y_energy_);
    for (Index j = 0; j < kStoiSegmentFrames; ++j) {
      x_mean_ += x_[j] / kStoiSegmentFrames;
      z_mean_ += z(j) / kStoiSegmentFrames;
    }
    float x_spread = kTiny;
    float product = 0;
    for (Index j = 0; j < kStoiSegmentFrames; ++j) {
      x_spread += (x_[j] - x_mean_) * (x_[j] - x_mean_);
      z_spread_ += (z(j) - z_mean_) * (z(j) - z_mean_);
      product += (x_[j] - x_mean_) * (z(j) - z_mean_);
    }
    norms_ = sqrtf(x_spread) * sqrtf(z_spread_);
    correlation_ = product / norms_;
  }

  TUTTI_KERNEL float correlation() const { return correlation_; }

  /// Writes `factor` times its derivative by each y.
  TUTTI_KERNEL void differentiate(float factor, float* dy) const {
    float through_gain = 0;
    for (Index j = 0; j < kStoiSegmentFrames; ++j) through_gain += unclipped_slope(j) * y_[j];
    for (Index j = 0; j < kStoiSegmentFrames; ++j) {
      dy[j] = factor * gain_ * (unclipped_slope(j) - through_gain * y_[j] / y_energy_);
    }
  }

 private:
  static constexpr float kTiny = 1e-12F;
  /// 1 + 10^(15 / 20).
  static constexpr float kClip = 6.6234133F;

  TUTTI_KERNEL float z(Index j) const { return maths::at_most(gain_ * y_[j], kClip * x_[j]); }
  TUTTI_KERNEL float unclipped_slope(Index j) const {
    if (gain_ * y_[j] > kClip * x_[j]) return 0;
    return (x_[j] - x_mean_) / norms_ - correlation_ * (z(j) - z_mean_) / z_spread_;
  }

  std::array<float, kStoiSegmentFrames> x_{};
  std::array<float, kStoiSegmentFrames> y_{};
  float y_energy_ = kTiny;
  float gain_ = 0;
  float x_mean_ = 0;
  float z_mean_ = 0;
  float z_spread_ = kTiny;
  float norms_ = 0;
  float correlation_ = 0;
};

struct CorrelateSegments {
  StoiEnvelopes all;
  float* terms;

  TUTTI_KERNEL void operator()(Index row, Index band) const {
    const bool there = all.starts_segment(row);
    float* own = terms + 2 * (row * all.bands + band);
    own[0] = there ? StoiSegment(all, row, band).correlation() : 0.0F;
    own[1] = there ? 1.0F : 0.0F;
  }
};
TUTTI_SHARE_KERNEL(CorrelateSegments);

// A frame lies in many segments, so each segment's shares are written apart, and then added.
struct DifferentiateSegments {
  StoiEnvelopes all;
  const float* d_terms;
  float* shares;

  TUTTI_KERNEL void operator()(Index row, Index band) const {
    if (!all.starts_segment(row)) return;
    const Index segment = row * all.bands + band;
    StoiSegment(all, row, band)
        .differentiate(d_terms[2 * segment], shares + segment * kStoiSegmentFrames);
  }
};
TUTTI_SHARE_KERNEL(DifferentiateSegments);

struct AddSegmentShares {
  StoiEnvelopes all;
  const float* places;
  const float* shares;
  float* d_estimate;

  TUTTI_KERNEL void operator()(Index frame, Index band) const {
    const auto place = static_cast<Index>(places[frame]);
    float sum = 0;
    for (Index j = 0; j < kStoiSegmentFrames && j <= place; ++j) {
      const Index row = frame - frame % all.frames + place - j;
      if (all.starts_segment(row)) sum += shares[(row * all.bands + band) * kStoiSegmentFrames + j];
    }
    d_estimate[frame * all.bands + band] = sum;
  }
};
TUTTI_SHARE_KERNEL(AddSegmentShares);

}  // namespace tutti::losses
