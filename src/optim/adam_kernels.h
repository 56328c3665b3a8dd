// Conversion, clipping, decay, both moments and the update, in one pass.
#pragma once

#include "optim/gradient_kernels.h"

namespace tutti {

struct AdamUpdate {
  SummedGradient gradient;
  float* weights;
  float* means;
  float* squares;
  float coupled_decay;
  /// 1 − lr·decay, for AdamW.
  float shrink;
  /// 1 − β1, β2, 1 − β2.
  float mean_rate;
  float square_memory;
  float square_rate;
  /// With the bias corrections: lr / (1 − β1^t), and 1 / sqrt(1 − β2^t).
  float step_size;
  float root_correction;
  float eps;

  TUTTI_KERNEL void operator()(Index i) const {
    const float weight = weights[i];
    const float g = gradient.take(i) + coupled_decay * weight;
    const float mean = means[i] + mean_rate * (g - means[i]);
    const float square = square_memory * squares[i] + square_rate * g * g;
    means[i] = mean;
    squares[i] = square;
    weights[i] = weight * shrink - step_size * (mean / (sqrtf(square) * root_correction + eps));
  }

  /// An integer and three floats, each read and written.
  static Index bytes(const Extent& extent) { return 40 * extent.count(); }
};
TUTTI_SHARE_KERNEL(AdamUpdate);

}  // namespace tutti
