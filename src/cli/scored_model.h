// Finds the weights that `evaluate` scores, and the recipe that gives their data and loss.
#pragma once

#include "recipe/recipe.h"
#include "report/run_files.h"

namespace tutti {

struct ScoredModel {
  Path file;
  Table recipe;
  /// If the file is this run's best model, whose results the run keeps.
  std::optional<RunFiles> run;
};

/// `target` is a run folder, a checkpoint or a model file. A `model.weights` among the overrides
/// takes the place of its weights.
ScoredModel find_scored_model(const Path& target, Overrides overrides);

}  // namespace tutti
