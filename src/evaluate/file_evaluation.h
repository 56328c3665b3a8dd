// Cleans one file of a split as `enhance` would, and scores it as validation does, piece by piece.
#pragma once

#include "data/audio/whole_tracks.h"
#include "evaluate/scoring.h"
#include "infer/cleaner.h"
#include "losses/loss_set.h"

namespace tutti::evaluate {

struct ExampleScores {
  /// The loss, its terms and the monitors.
  Metrics enhanced;
  /// The audio scores.
  Metrics input;
};

/// Gives one for each of the file's examples. `hear` gets each piece.
std::vector<ExampleScores> evaluate_file(const data::ExampleTracks& tracks,
                                         infer::Enhancer& enhancer,
                                         const infer::CleaningOptions& options,
                                         const losses::LossSet& losses, Evaluator& evaluator,
                                         const std::function<void(const AudioPreview&)>& hear);

/// Puts `si_sdr_gain` among the audio scores.
Metrics with_gain(Metrics scores, std::optional<double> input_si_sdr);

}  // namespace tutti::evaluate
