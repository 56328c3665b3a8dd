// Scores a model on images. The recipe alone fixes the groups in which they go through it.
#pragma once

#include "tasks/image_task.h"

namespace tutti {

class ImageValidation final : public Scoring {
 public:
  ImageValidation(const ImageModel& model, const LossSet& losses, ImageExamples images, Index group)
      : model_(model), losses_(losses), images_(std::move(images)), group_(group) {}

  Index size() const override { return ceil_div(images_.size(), group_); }
  Index width() const override { return group_ * row_width(); }
  Measurement load(Index group) const override;
  Metrics summarise(std::span<const double> table) const override;
  ScoreDetails details(std::span<const double> table) const override;
  Preview preview(Index file, Evaluator& evaluator) const override;

 private:
  Domain domain() const { return model_.model.signature().domain; }
  /// An image's row has the loss's terms, and then its label and predicted class, or its counts.
  Index row_width() const;
  std::span<const double> row(std::span<const double> table, Index image) const;
  /// `outcome` is each image's predicted class, or its counts.
  std::vector<double> rows_of(const Evaluator& evaluator, const std::vector<Value>& terms,
                              Value outcome, const std::vector<float>& labels) const;
  void add_counts(std::span<const double> row, std::vector<Index>& counts) const;

  const ImageModel& model_;
  const LossSet& losses_;
  ImageExamples images_;
  Index group_;
};

}  // namespace tutti
