// Scores a model on images. The recipe alone fixes the groups in which they go through it.
#pragma once

#include "convert/image_model.h"
#include "data/image/image_examples.h"
#include "evaluate/scoring.h"
#include "losses/loss_set.h"

namespace tutti::tasks {

class ImageValidation final : public evaluate::Scoring {
 public:
  ImageValidation(const convert::ImageModel& model, const losses::LossSet& losses,
                  data::ImageExamples images, Index group)
      : model_(model), losses_(losses), images_(std::move(images)), group_(group) {}

  Index size() const override { return ceil_div(images_.size(), group_); }
  Range slots(Index group) const override {
    return {group * group_ * row_width(), images_in(group) * row_width()};
  }
  engine::Measurement load(Index group, const Evaluator& planner) const override;
  engine::ValidationMemory memory(const DeviceTraits& traits) const override;
  Metrics summarise(std::span<const double> scores) const override;
  evaluate::ScoreDetails details(std::span<const double> scores) const override;
  evaluate::Preview preview(Index file, Evaluator& evaluator) const override;

  Index decoded_bytes() const { return images_.decoded_bytes(images_.size(), false); }

 private:
  Index images_in(Index group) const { return std::min(group_, images_.size() - group * group_); }
  const models::TaskType& task() const { return *model_.model.signature().task; }
  /// An image's row has the loss's terms, and then its label and predicted class, or its counts.
  Index row_width() const;
  std::span<const double> row(std::span<const double> scores, Index image) const;
  /// `outcome` is each image's predicted class, or its counts.
  std::vector<double> rows_of(const Evaluator& evaluator, const std::vector<Value>& terms,
                              Value outcome, const std::vector<float>& labels) const;
  void add_counts(std::span<const double> row, std::vector<Index>& counts) const;

  const convert::ImageModel& model_;
  const losses::LossSet& losses_;
  data::ImageExamples images_;
  Index group_;
};

}  // namespace tutti::tasks
