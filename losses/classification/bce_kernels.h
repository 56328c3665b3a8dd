// Each place gives its loss, summed over its logits, and the number of those.
#pragma once

#include "losses/classification/logit_kernels.h"

namespace tutti::losses {

struct BcePlaces {
  const float* logits;
  const float* targets;
  const float* pos_weights;
  Index k;

  /// The loss is |weight|·log(1 + e^(sign(weight)·logit)).
  TUTTI_KERNEL float signed_weight(Index place, Index c) const {
    const float positive = -pos_weights[c];
    return targets[place] < 0 ? 0.0F : (is_class(targets[place], c, k) ? positive : 1.0F);
  }
  TUTTI_KERNEL float error(Index place, Index c) const {
    return is_class(targets[place], c, k) ? -logits[place * k + c] : logits[place * k + c];
  }
};

struct BceForward {
  BcePlaces in;
  float* terms;
  TUTTI_KERNEL void operator()(Index place) const {
    float loss = 0;
    for (Index c = 0; c < in.k; ++c) {
      const float error = in.error(place, c);
      loss += fabsf(in.signed_weight(place, c)) *
              (maths::at_least(error, 0.0F) + maths::log(1 + maths::exp(-fabsf(error))));
    }
    terms[2 * place] = loss;
    terms[2 * place + 1] = in.targets[place] < 0 ? 0.0F : static_cast<float>(in.k);
  }
};
TUTTI_SHARE_KERNEL(BceForward);

struct BceBackward {
  BcePlaces in;
  const float* d_terms;
  float* d_logits;
  TUTTI_KERNEL void operator()(Index place) const {
    for (Index c = 0; c < in.k; ++c) {
      d_logits[place * in.k + c] =
          d_terms[2 * place] * in.signed_weight(place, c) * maths::sigmoid(in.error(place, c));
    }
  }
};
TUTTI_SHARE_KERNEL(BceBackward);

}  // namespace tutti::losses
