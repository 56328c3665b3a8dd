// What `evaluate` adds to a validation of audio: the scores of the unprocessed input, the enhanced
// files, and external scorers.
#pragma once

#include "cli/external_scores.h"
#include "cli/saved_audio.h"
#include "report/saved_evaluation.h"
#include "tasks/enhance_validation.h"

namespace tutti {

struct AudioRequests {
  /// For the enhanced files; empty for none.
  std::string folder;
  /// NAME=COMMAND.
  std::vector<std::string> scorers;
};

class AudioEvaluation {
 public:
  /// Listens to `validation` from now on. Refuses what it can before the model has run.
  AudioEvaluation(EnhanceValidation& validation, const Table& recipe, AudioRequests requests);

  /// Once every example has been measured.
  void complete(Evaluation& evaluation, double timeout_seconds) const;

 private:
  void hear(Index example, const AudioPreview& audio);

  const WholeFiles& files_;
  AudioRequests requests_;
  std::optional<SavedAudio> saved_;
  std::optional<ExternalScores> external_;
  // One for each example.
  std::vector<Metrics> input_scores_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace tutti
