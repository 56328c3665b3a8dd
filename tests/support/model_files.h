// Model files that need no training.
#pragma once

#include "support/samples.h"

namespace tutti::test {

/// An enhancer at 16 kHz with its first weights. `model` and `data` are lines of those tables.
Path write_fresh_model(const ScratchFolder& folder, const std::string& model,
                       const std::string& data = "");

}  // namespace tutti::test
