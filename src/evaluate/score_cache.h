// Remembers what an external scorer made of unprocessed inputs, which are the same for every model.
#pragma once

#include "evaluate/external_scorer.h"

namespace tutti::evaluate {

/// The verdicts on the `estimates`, and then on the `inputs`. Those of inputs are kept in the
/// user's cache, by their bytes, the command and the files that it names. One of them is always
/// made afresh, and if it differs, so are all.
std::vector<ExternalScore> score_with_cache(const ExternalScorer& scorer,
                                            std::span<const ScoredFiles> estimates,
                                            std::span<const ScoredFiles> inputs,
                                            const ScorerControls& controls);

}  // namespace tutti::evaluate
