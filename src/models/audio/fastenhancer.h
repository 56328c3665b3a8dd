// FastEnhancer (Ahn and others, ICASSP 2026): a causal enhancer in which only the GRUs cross
// frames.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_fastenhancer(const recipe::Table& table);

}  // namespace tutti::models
