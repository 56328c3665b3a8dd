// What the losses on logits share. A place is an example or a pixel, with k logits and a target:
// its class number, or a negative number if it is not to be scored.
#pragma once

#include "device/maths.h"

namespace tutti::losses {

/// log Σ e^logit is `largest` + `log_total`, kept apart so that large logits lose nothing.
struct Softmax {
  const float* logits;
  float largest;
  float log_total;

  TUTTI_KERNEL Softmax(const float* values, Index k) : logits(values), largest(values[0]) {
    for (Index c = 1; c < k; ++c) largest = maths::at_least(largest, values[c]);
    float total = 0;
    for (Index c = 0; c < k; ++c) total += maths::exp(values[c] - largest);
    log_total = maths::log(total);
  }

  TUTTI_KERNEL float surprise(Index c) const { return (largest - logits[c]) + log_total; }
  TUTTI_KERNEL float probability(Index c) const { return maths::exp(-surprise(c)); }
};

/// One logit stands for class 1; several, each for its own class.
TUTTI_KERNEL bool is_class(float target, Index logit, Index k) {
  return target == static_cast<float>(k == 1 ? 1 : logit);
}

}  // namespace tutti::losses
