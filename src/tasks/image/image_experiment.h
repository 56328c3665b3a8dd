// Joins a recipe for classifying or segmenting to its images.
#pragma once

#include "tasks/experiment.h"

namespace tutti::tasks {

std::unique_ptr<Experiment> read_image_experiment(const recipe::Table& recipe,
                                                  const models::TaskType& task,
                                                  std::optional<Benchmark> benchmark);

}  // namespace tutti::tasks
