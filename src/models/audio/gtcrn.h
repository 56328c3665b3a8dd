// GTCRN (Rong and others, ICASSP 2024): a causal enhancer with 24 thousand parameters.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_gtcrn(const recipe::Table& table);

}  // namespace tutti::models
