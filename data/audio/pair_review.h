// Finds the recorded pairs of a corpus whose two sides do not belong together.
#pragma once

#include "data/audio/corpus.h"
#include "data/audio/pair_fit.h"

namespace tutti::data {

struct PairOfClips {
  const Clip* clean;
  const Clip* noisy;
};

/// It reads a part of each pair that `index` does not know.
std::vector<PairFit> fits_of(const std::vector<PairOfClips>& pairs, FileIndex& index);

/// Warns of each kind. With `refuse`, it is a problem if most pairs of a split or of a source of
/// noise do not fit.
void review_pairs(Corpus& corpus, FileIndex& index, bool refuse);

}  // namespace tutti::data
