// Decides how `--resume` goes on in a folder, and refuses what would not be the same run.
#pragma once

#include "data/corpus/data_manifest.h"
#include "run/checkpoint_file.h"
#include "run/run_files.h"
#include "tasks/experiment.h"

namespace tutti::run {

struct Resumption {
  /// There is nothing left to do.
  bool finished = false;
  /// Empty for a fresh start.
  std::optional<engine::Checkpoint> checkpoint;
  /// Of training so far.
  double seconds = 0;
  /// The step at which the run had finished, if it is now made longer.
  Index finished_at = 0;
  /// See `RunControls`.
  Index earlier_end = 0;
};

/// The resolved recipe of the run that `--resume` would go on with; empty if it would start one.
std::string recorded_recipe(const RunFiles& files);

/// Gives each key that `recipe` leaves to its default the value in `recorded`, so that a change of
/// tutti's defaults does not change a run. `experiment` is what has been read from `recipe`.
void keep_recorded_values(const recipe::Table& recipe,
                          std::unique_ptr<tasks::Experiment>& experiment,
                          const std::string& recorded, const RunFiles& files);

/// Changes nothing in the folder.
Resumption find_resumption(const RunFiles& files, const RunDescription& run,
                           const data::DataManifest& data, const tasks::Experiment& experiment);

/// Where `recipe` leaves [model] to `model.weights`, this gives it the run's, since that file may
/// have gone or changed.
void keep_recorded_model(const recipe::Table& recipe, const RunFiles& files);

}  // namespace tutti::run
