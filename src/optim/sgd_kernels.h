// Conversion, clipping, decay, momentum and the update, in one pass.
#pragma once

#include "optim/gradient_kernels.h"

namespace tutti::optim {

struct SgdUpdate {
  SummedGradient gradient;
  float* weights;
  float* velocities;
  float decay;
  float momentum;
  /// How much of the gradient joins the velocity.
  float intake;
  /// The step is lr·(a·gradient + b·velocity): (0, 1) usually, and (1, momentum) for Nesterov.
  float gradient_share;
  float velocity_share;
  float lr;

  TUTTI_KERNEL void operator()(Index i) const {
    const float g = gradient.take(i) + decay * weights[i];
    const float velocity = momentum * velocities[i] + intake * g;
    velocities[i] = velocity;
    weights[i] -= lr * (gradient_share * g + velocity_share * velocity);
  }

  /// An integer and two floats, each read and written.
  static Index bytes(const Extent& extent) { return 32 * extent.count(); }
};
TUTTI_SHARE_KERNEL(SgdUpdate);

}  // namespace tutti::optim
