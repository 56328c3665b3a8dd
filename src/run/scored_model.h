// Finds the weights that `evaluate` scores, and the recipe that gives their data and loss.
#pragma once

#include "recipe/recipe.h"
#include "run/run_files.h"

namespace tutti::run {

struct ScoredModel {
  Path file;
  recipe::Table recipe;
  /// If the file is this run's best model, whose results the run keeps.
  std::optional<RunFiles> run;
};

/// `target` is a run folder, a checkpoint or a model file. A `model.weights` among the overrides
/// takes the place of its weights.
ScoredModel find_scored_model(const Path& target, recipe::Overrides overrides);

}  // namespace tutti::run
