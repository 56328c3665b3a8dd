// Batch norm's work on each channel. A shard's slot of moments holds its means, its sums of squared
// deviations, and its count of rows. `factors` holds the means, scales and 1 / deviations, and
// then any slopes of a PReLU.
#pragma once

#include "ops/reduce/column_sums_kernels.h"

namespace tutti::ops {

/// The slots of all shards. An empty shard's is zero.
struct Moments {
  const double* slots;
  Index shards;
  Index channels;

  TUTTI_KERNEL const double* slot(Index shard) const { return slots + shard * (2 * channels + 1); }

  TUTTI_KERNEL double rows() const {
    double total = 0;
    for (Index s = 0; s < shards; ++s) total += slot(s)[2 * channels];
    return total;
  }

  TUTTI_KERNEL double mean(Index c) const {
    double total = 0;
    for (Index s = 0; s < shards; ++s) total += slot(s)[2 * channels] * slot(s)[c];
    return total / rows();
  }

  TUTTI_KERNEL double squared_deviations(Index c) const {
    const double centre = mean(c);
    double total = 0;
    for (Index s = 0; s < shards; ++s) {
      const double apart = slot(s)[c] - centre;
      total += slot(s)[channels + c] + slot(s)[2 * channels] * apart * apart;
    }
    return total;
  }
};

struct FactorWriter {
  /// A bias before the norm, or null. Moments include it, though the sweeps never add it.
  const float* offset;
  const float* weight;
  float* factors;
  Index channels;
  double eps;
  /// Or null. A single one has a step of 0.
  const float* slopes;
  Index slope_step;

  TUTTI_KERNEL double offset_of(Index c) const { return offset != nullptr ? offset[c] : 0; }
  TUTTI_KERNEL void write(Index c, double mean, double variance) const {
    // An infinite variance would otherwise pass for a scale of zero.
    const double inverse = 1 / sqrt(variance + eps) + (variance - variance);
    factors[c] = static_cast<float>(mean - offset_of(c));
    factors[channels + c] = static_cast<float>(weight[c] * inverse);
    factors[2 * channels + c] = static_cast<float>(inverse);
    if (slopes != nullptr) factors[3 * channels + c] = slopes[c * slope_step];
  }
};

struct FactorsOfBatch {
  Moments moments;
  FactorWriter out;
  TUTTI_KERNEL void operator()(Index c) const {
    out.write(c, moments.mean(c), moments.squared_deviations(c) / moments.rows());
  }
};
TUTTI_SHARE_KERNEL(FactorsOfBatch);

struct FactorsOfRunning {
  const float* mean;
  const float* variance;
  FactorWriter out;
  TUTTI_KERNEL void operator()(Index c) const { out.write(c, mean[c], variance[c]); }
};
TUTTI_SHARE_KERNEL(FactorsOfRunning);

/// From sums about the first row of `Input`. If the shard stands alone, the factors follow at once.
template <class Input>
struct FillMoments {
  static constexpr Index kSums = 2;
  Input input;
  double* slot;
  double rows;
  bool alone;
  FactorWriter out;

  TUTTI_KERNEL void operator()(Index c, const std::array<double, kSums>& sums) const {
    const double offset = sums[0] / rows;
    const double mean = input(PlainCell{0, c}) + offset + out.offset_of(c);
    const double squared_deviations = maths::at_least(sums[1] - offset * sums[0], 0.0);
    slot[c] = mean;
    slot[input.channels + c] = squared_deviations;
    if (c == 0) slot[2 * input.channels] = rows;
    if (alone) out.write(c, mean, squared_deviations / rows);
  }
};

/// What the mean and variance take away from each value's gradient, given the sums over `rows` of
/// the gradient, and of the gradient times the centred input.
struct CorrectionWriter {
  const float* factors;
  float* corrections;
  Index channels;
  TUTTI_KERNEL void write(Index c, double plain, double weighted, double rows) const {
    const double inverse = factors[2 * channels + c];
    corrections[c] = static_cast<float>(plain / rows);
    corrections[channels + c] = static_cast<float>(weighted / rows * inverse * inverse);
  }
};

// From the shard's own sums, or they would count once for each shard. The sums then go into `slot`
// or, if the shard stands alone, make the corrections. Either may be null.
template <Index kCount>
struct AffineGradients {
  /// A third is that of the slopes.
  static constexpr Index kSums = kCount;
  float* d_weight;
  float* d_bias;
  double* slot;
  CorrectionWriter out;
  double rows;
  /// Or null. A norm by the batch takes any offset away again.
  float* d_offset;
  bool by_batch;
  float* d_slopes;

  TUTTI_KERNEL void operator()(Index c, const std::array<double, kSums>& sums) const {
    d_bias[c] = static_cast<float>(sums[0]);
    d_weight[c] = static_cast<float>(sums[1] * out.factors[2 * out.channels + c]);
    if constexpr (kSums > 2) d_slopes[c] = static_cast<float>(sums[2]);
    if (d_offset != nullptr)
      d_offset[c] = by_batch ? 0 : static_cast<float>(sums[0] * out.factors[out.channels + c]);
    if (out.corrections != nullptr) out.write(c, sums[0], sums[1], rows);
    if (slot == nullptr) return;
    slot[c] = sums[0];
    slot[out.channels + c] = sums[1];
  }
};
TUTTI_SHARE_KERNEL(FinishColumns<AffineGradients<2>>);
TUTTI_SHARE_KERNEL(FinishColumns<AffineGradients<3>>);

struct BatchCorrections {
  Moments moments;
  Moments gradients;
  CorrectionWriter out;
  TUTTI_KERNEL void operator()(Index c) const {
    double plain = 0;
    double weighted = 0;
    for (Index s = 0; s < gradients.shards; ++s) {
      plain += gradients.slot(s)[c];
      weighted += gradients.slot(s)[out.channels + c];
    }
    out.write(c, plain, weighted, moments.rows());
  }
};
TUTTI_SHARE_KERNEL(BatchCorrections);

struct UpdateRunning {
  Moments moments;
  float* mean;
  float* variance;
  double momentum;
  TUTTI_KERNEL void operator()(Index c) const {
    const double unbiased =
        moments.squared_deviations(c) / maths::at_least(moments.rows() - 1, 1.0);
    mean[c] = static_cast<float>(mean[c] + momentum * (moments.mean(c) - mean[c]));
    variance[c] = static_cast<float>(variance[c] + momentum * (unbiased - variance[c]));
  }
};
TUTTI_SHARE_KERNEL(UpdateRunning);

}  // namespace tutti::ops
