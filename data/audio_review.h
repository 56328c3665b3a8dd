// Warns of audio that is legal but probably wrong.
#pragma once

#include "data/corpus.h"

namespace tutti {

/// Silence, integer scale, and content that training shares with another split. It reads nothing.
void review_levels(Corpus& corpus);

/// Clipping, and pairs that do not fit together. It reads a part of each pair.
void review_closely(Corpus& corpus);

}  // namespace tutti
