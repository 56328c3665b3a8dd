// A small recurrent network that masks the noisy spectrum: the quick model, and a causal one.
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_mask(const Table& table);

}  // namespace tutti
