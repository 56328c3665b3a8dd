// Joins a recipe for classifying or segmenting to its images.
#pragma once

#include "tasks/experiment.h"

namespace tutti {

std::unique_ptr<Experiment> read_image_experiment(const Table& recipe, Domain domain,
                                                  std::optional<Benchmark> benchmark);

}  // namespace tutti
