// MP-SENet (Lu, Ai and Ling, arXiv 2308.08926): an offline enhancer that estimates magnitudes and
// phases side by side.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_mpsenet(const recipe::Table& table);

}  // namespace tutti::models
