// Joins an enhancement recipe to its corpus.
#pragma once

#include "tasks/experiment.h"

namespace tutti::tasks {

std::unique_ptr<Experiment> read_enhance_experiment(const recipe::Table& recipe,
                                                    const models::TaskType& task,
                                                    std::optional<Benchmark> benchmark);

}  // namespace tutti::tasks
