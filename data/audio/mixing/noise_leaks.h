// Keeps the noise of recorded pairs on the same side as their speech.
#pragma once

#include "data/audio/corpus.h"

namespace tutti::data {

/// After a hold-out, the noise of the held-out pairs serves validation alone.
void part_pair_noise(Corpus& corpus);

/// Training takes no noise from the pairs of `scored`, which is [data.`title`].
void withhold_pair_noise(Corpus& corpus, const Split& scored, std::string_view title);

}  // namespace tutti::data
