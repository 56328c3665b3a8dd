// The inverse of `shuffled`, by which an example finds the others of its batch.
#pragma once

#include "core/index.h"

namespace tutti {

/// The position at which `shuffled` gives `value`.
Index unshuffled(Index value, Index count, std::uint64_t seed, Index epoch);

}  // namespace tutti
