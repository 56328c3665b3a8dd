// Runs a validation outside training.
#pragma once

#include "engine/job.h"
#include "engine/task.h"

namespace tutti {

/// The replicas share out the examples. Gives the table that `summarise` takes.
std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job);

}  // namespace tutti
