// Scores a model on whole files: the loss, the audio scores, and SI-SDR's gain over the input.
#pragma once

#include "data/examples.h"
#include "engine/early_stop.h"
#include "losses/loss_set.h"
#include "models/model.h"
#include "tasks/scoring.h"

namespace tutti {

/// What a validation gives beside the loss and its terms.
std::vector<Monitor> enhance_monitors();
/// Turns the audio scores into those, in their order.
Metrics with_gain(Metrics scores, std::optional<double> input_si_sdr);

class EnhanceValidation final : public Scoring {
 public:
  EnhanceValidation(const Model& model, const LossSet& losses, WholeFiles files)
      : model_(model), losses_(losses), files_(std::move(files)) {}

  Index size() const override { return files_.size(); }
  Index width() const override;
  Measurement load(Index example) const override;
  Metrics summarise(std::span<const double> table) const override;
  ScoreDetails details(std::span<const double> table) const override;
  Preview preview(Index file, Evaluator& evaluator) const override;

  const WholeFiles& files() const { return files_; }
  const LossSet& losses() const { return losses_; }

 private:
  std::vector<double> with_scores(std::vector<double> row, const AudioPreview& audio) const;
  /// Names those.
  Metrics describe(std::span<const double> row) const;
  Shape shape_of(const Example& example) const;
  AudioPreview audio_of(const Example& example, const Samples& estimate) const;

  const Model& model_;
  const LossSet& losses_;
  WholeFiles files_;
};

}  // namespace tutti
