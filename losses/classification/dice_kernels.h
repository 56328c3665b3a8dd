// For each class but 0, with probability p and truth t, a place gives 2·p·t and p + t.
#pragma once

#include "losses/classification/logit_kernels.h"

namespace tutti::losses {

struct DicePlaces {
  const float* logits;
  const float* targets;
  Index k;

  TUTTI_KERNEL float scored(Index place) const { return targets[place] < 0 ? 0.0F : 1.0F; }
  TUTTI_KERNEL float truth(Index place, Index c) const {
    return is_class(targets[place], c, k) ? 1.0F : 0.0F;
  }
  /// Of the pair of terms that belongs to logit c.
  TUTTI_KERNEL Index pair(Index place, Index c) const {
    return 2 * (k == 1 ? place : place * (k - 1) + c - 1);
  }
};

struct DiceForward {
  DicePlaces in;
  float* terms;

  TUTTI_KERNEL void write(Index place, Index c, float p) const {
    terms[in.pair(place, c)] = 2 * p * in.truth(place, c);
    terms[in.pair(place, c) + 1] = in.scored(place) * p + in.truth(place, c);
  }

  TUTTI_KERNEL void operator()(Index place) const {
    if (in.k == 1) return write(place, 0, maths::sigmoid(in.logits[place]));
    const Softmax softmax(in.logits + place * in.k, in.k);
    for (Index c = 1; c < in.k; ++c) write(place, c, softmax.probability(c));
  }
};
TUTTI_SHARE_KERNEL(DiceForward);

struct DiceBackward {
  DicePlaces in;
  const float* d_terms;
  float* d_logits;

  TUTTI_KERNEL float d_probability(Index place, Index c) const {
    return 2 * in.truth(place, c) * d_terms[in.pair(place, c)] +
           in.scored(place) * d_terms[in.pair(place, c) + 1];
  }

  TUTTI_KERNEL void operator()(Index place) const {
    if (in.k == 1) {
      const float p = maths::sigmoid(in.logits[place]);
      d_logits[place] = d_probability(place, 0) * p * (1 - p);
      return;
    }
    const Softmax softmax(in.logits + place * in.k, in.k);
    float mean = 0;
    for (Index c = 1; c < in.k; ++c) mean += softmax.probability(c) * d_probability(place, c);
    for (Index c = 0; c < in.k; ++c) {
      d_logits[place * in.k + c] =
          softmax.probability(c) * ((c == 0 ? 0.0F : d_probability(place, c)) - mean);
    }
  }
};
TUTTI_SHARE_KERNEL(DiceBackward);

}  // namespace tutti::losses
