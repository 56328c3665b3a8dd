// A small recurrent network that masks the noisy spectrum: the quick model, and a causal one.
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_mask(const recipe::Table& table);

}  // namespace tutti::models
