// The loss as one float, where the caller wants it.
#pragma once

#include <array>

#include "device/kernel.h"

namespace tutti {

struct LossTotal {
  static constexpr Index kMostTerms = 8;
  const double* terms;
  float* total;
  /// Of the terms, and zero behind them.
  std::array<double, kMostTerms> weights;
  Index count;

  TUTTI_KERNEL void operator()(Index /*only*/) const {
    double sum = 0;
    TUTTI_UNROLL
    for (Index i = 0; i < kMostTerms; ++i) {
      if (i < count) sum += weights[i] * terms[i];
    }
    *total = static_cast<float>(sum);
  }
};
TUTTI_SHARE_KERNEL(LossTotal);

}  // namespace tutti
