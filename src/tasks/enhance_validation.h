// Scores a model on whole files: the loss, the audio scores, and SI-SDR's gain over the input.
#pragma once

#include "data/examples.h"
#include "data/whole_tracks.h"
#include "engine/early_stop.h"
#include "losses/loss_set.h"
#include "models/model.h"
#include "tasks/scoring.h"

namespace tutti {

/// What a validation gives beside the loss and its terms.
std::vector<Monitor> enhance_monitors();
/// Turns the audio scores into those, in their order.
Metrics with_gain(Metrics scores, std::optional<double> input_si_sdr);

/// An item is a file. One that the model cannot take whole goes through it as in `evaluate`.
class EnhanceValidation final : public Scoring {
 public:
  /// `level_db` is that of the input that the model is trained on.
  EnhanceValidation(const Model& model, const LossSet& losses, WholeFiles files, double level_db);

  Index size() const override { return tracks_.size(); }
  Range slots(Index file) const override;
  Measurement load(Index file, const Evaluator& planner) const override;
  Metrics summarise(std::span<const double> table) const override;
  ValidationMemory memory(const DeviceTraits& traits) const override;
  ScoreDetails details(std::span<const double> table) const override;
  Preview preview(Index example, Evaluator& evaluator) const override;

  const WholeFiles& files() const { return tracks_.files(); }
  const LossSet& losses() const { return losses_; }

 private:
  struct Pass {
    std::unique_ptr<Graph> graph;
    Value estimate;
    Value terms;
  };

  Pass pass_for(Index length) const;
  Measurement whole(Index file, const Evaluator& planner) const;
  Measurement in_pieces(Index file) const;
  /// For each metric, whether it is defined and its value.
  Index width() const { return 2 * std::ssize(metrics_); }

  const Model& model_;
  const LossSet& losses_;
  WholeTracks tracks_;
  double level_db_;
  /// The longest that the model takes whole.
  double chunk_seconds_;
  std::vector<Monitor> metrics_;
};

}  // namespace tutti
