// The promise, as a check. Every model, loss and data feature goes through it.
#pragma once

#include "support/every_device.h"
#include "support/parts.h"
#include "support/training.h"

namespace tutti::test {

/// Trains on one replica, on each of `replica_counts`, and with a pause after the first step.
void expect_same_bits(const std::string& kind, const Path& recipe,
                      const std::vector<std::string>& set, const std::vector<int>& replica_counts);

}  // namespace tutti::test
