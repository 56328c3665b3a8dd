// Joins an enhancement recipe to its corpus.
#pragma once

#include "tasks/experiment.h"

namespace tutti {

std::unique_ptr<Experiment> read_enhance_experiment(const Table& recipe,
                                                    std::optional<Benchmark> benchmark);

}  // namespace tutti
