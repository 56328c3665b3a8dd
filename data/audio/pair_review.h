// Finds the recorded pairs of a corpus whose two sides do not belong together.
#pragma once

#include "data/audio/corpus.h"

namespace tutti::data {

/// Warns of each kind. With `refuse`, it is a problem if most pairs of a split or of a source of
/// noise do not fit. It reads a part of each pair that `index` does not know.
void review_pairs(Corpus& corpus, FileIndex& index, bool refuse);

}  // namespace tutti::data
