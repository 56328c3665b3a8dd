// Warns of audio that is legal but probably wrong.
#pragma once

#include "data/audio/corpus.h"

namespace tutti::data {

/// Silence, integer scale, and content that training shares with another split. It reads nothing.
void review_levels(Corpus& corpus);

void review_clipping(Corpus& corpus);

}  // namespace tutti::data
