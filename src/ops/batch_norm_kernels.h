// Batch norm over [rows, channels]. A shard's slot of moments holds its means, its sums of squared
// deviations, and its count of rows.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti {

// About the first row, since sums of x and x² lose the variance where the mean is large.
struct ShiftedSums {
  static constexpr Form kForm = Form::ColumnSums;
  const float* x;
  Index channels;
  float* partials;
  TUTTI_KERNEL std::array<float, 2> operator()(Index row, Index c) const {
    const float shifted = x[row * channels + c] - x[c];
    return {shifted, shifted * shifted};
  }
};
TUTTI_SHARE_KERNEL(ShiftedSums);

struct FillMoments {
  const float* x;
  const float* sums;
  double* slot;
  Index channels;
  double rows;
  TUTTI_KERNEL void operator()(Index c) const {
    const double offset = sums[c] / rows;
    slot[c] = x[c] + offset;
    slot[channels + c] = maths::at_least(sums[channels + c] - offset * sums[c], 0.0);
    if (c == 0) slot[2 * channels] = rows;
  }
};
TUTTI_SHARE_KERNEL(FillMoments);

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

/// y = max((x - mean)·scale + bias, floor). `factors` holds the means, scales and 1 / deviations.
struct Affine {
  const float* x;
  const float* factors;
  const float* bias;
  Index channels;
  float floor;

  TUTTI_KERNEL float centred(Index row, Index c) const {
    return x[row * channels + c] - factors[c];
  }
  TUTTI_KERNEL float scale(Index c) const { return factors[channels + c]; }
  TUTTI_KERNEL float before_floor(Index row, Index c) const {
    return centred(row, c) * scale(c) + bias[c];
  }
  TUTTI_KERNEL float passed(const float* dy, Index row, Index c) const {
    const float incoming = dy[row * channels + c];
    return before_floor(row, c) <= floor ? 0.0F : incoming;
  }
};

struct FactorWriter {
  const float* weight;
  float* factors;
  Index channels;
  double eps;
  TUTTI_KERNEL void write(Index c, double mean, double variance) const {
    // An infinite variance would otherwise pass for a scale of zero.
    const double inverse = 1 / sqrt(variance + eps) + (variance - variance);
    factors[c] = static_cast<float>(mean);
    factors[channels + c] = static_cast<float>(weight[c] * inverse);
    factors[2 * channels + c] = static_cast<float>(inverse);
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

struct ApplyAffine {
  Affine affine;
  float* y;
  TUTTI_KERNEL void operator()(Index row, Index c) const {
    y[row * affine.channels + c] = maths::at_least(affine.before_floor(row, c), affine.floor);
  }
};
TUTTI_SHARE_KERNEL(ApplyAffine);

struct AffineSums {
  static constexpr Form kForm = Form::ColumnSums;
  Affine affine;
  const float* dy;
  float* partials;
  TUTTI_KERNEL std::array<float, 2> operator()(Index row, Index c) const {
    const float passed = affine.passed(dy, row, c);
    return {passed, passed * affine.centred(row, c)};
  }
};
TUTTI_SHARE_KERNEL(AffineSums);

// From the shard's own sums, or they would count once for each shard. `slot` may be null.
struct AffineGradients {
  const float* sums;
  const float* factors;
  float* d_weight;
  float* d_bias;
  double* slot;
  Index channels;
  TUTTI_KERNEL void operator()(Index c) const {
    d_bias[c] = sums[c];
    d_weight[c] = sums[channels + c] * factors[2 * channels + c];
    if (slot == nullptr) return;
    slot[c] = sums[c];
    slot[channels + c] = sums[channels + c];
  }
};
TUTTI_SHARE_KERNEL(AffineGradients);

/// What the batch's mean and variance take away from each value's gradient.
struct BatchCorrections {
  Moments moments;
  Moments gradients;
  const float* factors;
  float* corrections;
  TUTTI_KERNEL void operator()(Index c) const {
    const Index channels = moments.channels;
    double plain = 0;
    double weighted = 0;
    for (Index s = 0; s < gradients.shards; ++s) {
      plain += gradients.slot(s)[c];
      weighted += gradients.slot(s)[channels + c];
    }
    const double inverse = factors[2 * channels + c];
    corrections[c] = static_cast<float>(plain / moments.rows());
    corrections[channels + c] = static_cast<float>(weighted / moments.rows() * inverse * inverse);
  }
};
TUTTI_SHARE_KERNEL(BatchCorrections);

struct AffineInputGradient {
  Affine affine;
  const float* dy;
  const float* corrections;
  float* dx;
  TUTTI_KERNEL void operator()(Index row, Index c) const {
    dx[row * affine.channels + c] =
        affine.scale(c) * (affine.passed(dy, row, c) - corrections[c] -
                           affine.centred(row, c) * corrections[affine.channels + c]);
  }
};
TUTTI_SHARE_KERNEL(AffineInputGradient);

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

}  // namespace tutti
