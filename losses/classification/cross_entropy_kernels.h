// Each place gives its loss and its weight.
#pragma once

#include "losses/classification/logit_kernels.h"

namespace tutti::losses {

struct CrossEntropyPlaces {
  const float* logits;
  const float* targets;
  const float* weights;
  Index k;
  float smoothing;
  float ignored;

  TUTTI_KERNEL bool is_scored(Index place) const {
    return targets[place] >= 0 && targets[place] != ignored;
  }

  /// How much the surprise at class c counts.
  TUTTI_KERNEL float share(Index place, Index c) const {
    const float own = targets[place] == static_cast<float>(c) ? 1 - smoothing : 0.0F;
    return is_scored(place) ? weights[c] * (own + smoothing / static_cast<float>(k)) : 0.0F;
  }
};

struct CrossEntropyForward {
  CrossEntropyPlaces in;
  float* terms;
  TUTTI_KERNEL void operator()(Index place) const {
    const Softmax softmax(in.logits + place * in.k, in.k);
    float loss = 0;
    for (Index c = 0; c < in.k; ++c) loss += in.share(place, c) * softmax.surprise(c);
    terms[2 * place] = loss;
    terms[2 * place + 1] =
        in.is_scored(place) ? in.weights[static_cast<Index>(in.targets[place])] : 0.0F;
  }
};
TUTTI_SHARE_KERNEL(CrossEntropyForward);

struct CrossEntropyBackward {
  CrossEntropyPlaces in;
  const float* d_terms;
  float* d_logits;
  TUTTI_KERNEL void operator()(Index place) const {
    const Softmax softmax(in.logits + place * in.k, in.k);
    float shares = 0;
    for (Index c = 0; c < in.k; ++c) shares += in.share(place, c);
    for (Index c = 0; c < in.k; ++c) {
      d_logits[place * in.k + c] =
          d_terms[2 * place] * (shares * softmax.probability(c) - in.share(place, c));
    }
  }
};
TUTTI_SHARE_KERNEL(CrossEntropyBackward);

}  // namespace tutti::losses
