// Scores a model on whole files: the loss, the audio scores, and SI-SDR's gain over the input.
#pragma once

#include "data/audio/examples.h"
#include "data/audio/whole_tracks.h"
#include "engine/early_stop.h"
#include "evaluate/external_scores.h"
#include "evaluate/scoring.h"
#include "losses/loss_set.h"
#include "models/model.h"

namespace tutti::tasks {

/// What a validation gives by itself: the loss, its terms and the audio scores.
std::vector<engine::Monitor> enhance_monitors(const losses::LossSet& losses);

struct ExternalValidation {
  /// Null without --external.
  const evaluate::ExternalScores* scores = nullptr;
  double timeout_seconds = 0;
};

/// An item is a file. One that the model cannot take whole goes through it as in `evaluate`.
class EnhanceValidation final : public evaluate::Scoring {
 public:
  /// `level_db` is that of the input that the model is trained on. Throws an InputError if an
  /// external scorer can make nothing of the first files.
  EnhanceValidation(const models::Model& model, const losses::LossSet& losses,
                    data::WholeFiles files, double level_db, ExternalValidation external = {});

  Index size() const override { return tracks_.size(); }
  Range slots(Index file) const override;
  engine::Measurement load(Index file, const Evaluator& planner) const override;
  void complete(std::span<const Index> items, std::span<double> scores, int threads,
                const std::function<void()>& go_on) const override;
  Metrics summarise(std::span<const double> scores) const override;
  engine::ValidationMemory memory(const DeviceTraits& traits) const override;
  evaluate::ScoreDetails details(std::span<const double> scores) const override;
  evaluate::Preview preview(Index example, Evaluator& evaluator) const override;

  const data::WholeFiles& files() const { return tracks_.files(); }

 private:
  struct Pass {
    std::unique_ptr<Graph> graph;
    Value estimate;
    Value terms;
  };

  void try_scorers() const;
  /// The doubles of an example, with room for the external scores.
  void append_example(std::vector<double>& slots, const Metrics& enhanced,
                      const Metrics& input) const;
  Pass pass_for(Index length) const;
  engine::Measurement whole(Index file, const Evaluator& planner) const;
  engine::Measurement in_pieces(Index file) const;
  /// For each metric, whether it is defined and its value.
  Index width() const { return 2 * std::ssize(metrics_); }

  const models::Model& model_;
  const losses::LossSet& losses_;
  data::WholeTracks tracks_;
  double level_db_;
  /// The longest that the model takes whole.
  double chunk_seconds_;
  ExternalValidation external_;
  /// The monitors, the scores of the input, and then the external ones.
  std::vector<std::string> metrics_;
  /// The scores of each example's input, once they are known. One thread at a time has an example.
  mutable std::vector<Metrics> inputs_;
};

}  // namespace tutti::tasks
