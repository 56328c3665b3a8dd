// Conversion, clipping, decay, both moments and the update, in one pass.
#pragma once

#include "optim/gradient_kernels.h"

namespace tutti::optim {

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
  /// With the bias corrections: lr / (1 − β1^t), 1 / (1 − β1^t), and 1 / sqrt(1 − β2^t).
  float step_size;
  float mean_correction;
  float root_correction;
  float eps;

  TUTTI_KERNEL void operator()(Index i) const {
    const float weight = weights[i];
    const float g = gradient.take(i) + coupled_decay * weight;
    const float mean = means[i] + mean_rate * (g - means[i]);
    const float square = square_memory * squares[i] + square_rate * g * g;
    means[i] = mean;
    squares[i] = square;
    // The square of a gradient under about 1e-18 is lost, and a smaller eps would not bound the
    // step.
    const float root = sqrtf(square) * root_correction;
    const float size = square > 0 ? root : fabsf(mean) * mean_correction;
    weights[i] = weight * shrink - step_size * (mean / (size + eps));
  }

  /// An integer and three floats, each read and written.
  static Index bytes(const Extent& extent) { return 40 * extent.count(); }
};
TUTTI_SHARE_KERNEL(AdamUpdate);

}  // namespace tutti::optim
