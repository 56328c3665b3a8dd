// `evaluate` for audio: the scores of the model and of the unprocessed input, the enhanced files,
// and external scorers.
#pragma once

#include "cli/device_choice.h"
#include "cli/external_scores.h"
#include "report/saved_evaluation.h"
#include "tasks/enhance_validation.h"
#include "tasks/file_evaluation.h"

namespace tutti {

struct AudioRequests {
  /// For the enhanced files; empty for none.
  std::string folder;
  bool overwrite = false;
  /// NAME=COMMAND.
  std::vector<std::string> scorers;
  CleaningOptions cleaning;
};

class AudioEvaluation {
 public:
  /// Refuses what it can before the model has run.
  AudioEvaluation(const EnhanceValidation& validation, const Table& recipe, double timeout_seconds,
                  AudioRequests requests);

  /// Adds the scores, and what they are of.
  void run(const SafetensorsReader& model, DeviceChoice& devices, Evaluation& evaluation);

 private:
  void run_model(const SafetensorsReader& model, DeviceChoice& devices);
  void measure(Index file, Enhancer& enhancer, Evaluator& evaluator,
               const std::function<void(Index)>& advance);

  const Table& recipe_;
  double timeout_seconds_;
  const LossSet& losses_;
  WholeTracks tracks_;
  AudioRequests requests_;
  /// One for each file, or none.
  std::vector<Destination> saved_;
  std::optional<ExternalScores> external_;
  // One for each example.
  std::vector<ExampleScores> scores_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace tutti
