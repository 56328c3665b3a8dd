// Scores a model on whole files: the loss, SI-SDR, and its gain over the noisy input.
#pragma once

#include "data/examples.h"
#include "losses/loss_set.h"
#include "models/model.h"
#include "tasks/scoring.h"

namespace tutti {

class EnhanceValidation final : public Scoring {
 public:
  EnhanceValidation(const Model& model, const LossSet& losses, WholeFiles files)
      : model_(model), losses_(losses), files_(std::move(files)) {}

  Index size() const override { return files_.size(); }
  Index width() const override;
  std::vector<double> measure(Index example, Evaluator& evaluator) const override;
  Metrics summarise(std::span<const double> table) const override;
  ScoreDetails details(std::span<const double> table) const override;
  Preview preview(Index file, Evaluator& evaluator) const override;

 private:
  const Model& model_;
  const LossSet& losses_;
  WholeFiles files_;
};

}  // namespace tutti
