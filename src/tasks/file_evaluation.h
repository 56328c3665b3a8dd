// Cleans one file of a split as `enhance` would, and scores it as validation does, piece by piece.
#pragma once

#include "data/whole_tracks.h"
#include "losses/loss_set.h"
#include "tasks/cleaner.h"
#include "tasks/scoring.h"

namespace tutti {

struct ExampleScores {
  /// The loss, its terms and the monitors.
  Metrics enhanced;
  /// The audio scores.
  Metrics input;
};

/// Gives one for each of the file's examples. `hear` gets each piece.
std::vector<ExampleScores> evaluate_file(const ExampleTracks& tracks, Enhancer& enhancer,
                                         const CleaningOptions& options, const LossSet& losses,
                                         Evaluator& evaluator,
                                         const std::function<void(const AudioPreview&)>& hear);

}  // namespace tutti
