// `evaluate` for audio: the scores of the model and of the unprocessed input, the enhanced files,
// and external scorers.
#pragma once

#include "engine/distributed/job.h"
#include "evaluate/evaluation.h"
#include "evaluate/external_scores.h"
#include "evaluate/file_evaluation.h"
#include "losses/loss_set.h"

namespace tutti::evaluate {

struct AudioRequests {
  /// For the enhanced files; empty for none.
  std::string folder;
  bool overwrite = false;
  /// NAME=COMMAND.
  std::vector<std::string> scorers;
  infer::CleaningOptions cleaning;
};

class AudioEvaluation {
 public:
  /// Refuses what it can before the model has run.
  AudioEvaluation(data::WholeFiles files, const losses::LossSet& losses,
                  const recipe::Table& recipe, double timeout_seconds, AudioRequests requests);

  /// Adds the scores, and what they are of.
  void run(const weights::SafetensorsReader& model, const engine::OpenReplicas& devices,
           Evaluation& evaluation);

 private:
  void run_model(const weights::SafetensorsReader& model, const engine::OpenReplicas& devices);
  void measure(Index file, infer::Enhancer& enhancer, Evaluator& evaluator,
               const std::function<void(Index)>& advance);

  const recipe::Table& recipe_;
  double timeout_seconds_;
  const losses::LossSet& losses_;
  data::WholeTracks tracks_;
  AudioRequests requests_;
  /// One for each file, or none.
  std::vector<Destination> saved_;
  std::optional<ExternalScores> external_;
  // One for each example.
  std::vector<ExampleScores> scores_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace tutti::evaluate
