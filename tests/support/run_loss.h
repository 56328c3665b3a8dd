// Runs the losses of a recipe on a device, forward and backward.
#pragma once

#include "support/every_device.h"
#include "support/parts.h"
#include "support/samples.h"

namespace tutti::test {

struct LossOutcome {
  std::vector<double> terms;
  Samples gradient;
};

struct LossBatch {
  Index examples = 1;
  Index channels = 1;
  Index sample_rate = 8000;
};

LossOutcome run_loss(Device& device, const std::string& recipe, const Samples& estimate,
                     const Samples& reference, const LossBatch& batch = {});

}  // namespace tutti::test
