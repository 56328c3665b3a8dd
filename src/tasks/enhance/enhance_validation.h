// Scores a model on whole files: the loss, the audio scores, and SI-SDR's gain over the input.
#pragma once

#include "data/audio/examples.h"
#include "data/audio/whole_tracks.h"
#include "engine/early_stop.h"
#include "evaluate/scoring.h"
#include "losses/loss_set.h"
#include "models/model.h"

namespace tutti::tasks {

/// What a validation gives beside the loss and its terms.
std::vector<engine::Monitor> enhance_monitors();
/// An item is a file. One that the model cannot take whole goes through it as in `evaluate`.
class EnhanceValidation final : public evaluate::Scoring {
 public:
  /// `level_db` is that of the input that the model is trained on.
  EnhanceValidation(const models::Model& model, const losses::LossSet& losses,
                    data::WholeFiles files, double level_db);

  Index size() const override { return tracks_.size(); }
  Range slots(Index file) const override;
  engine::Measurement load(Index file, const Evaluator& planner) const override;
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
  std::vector<engine::Monitor> metrics_;
};

}  // namespace tutti::tasks
