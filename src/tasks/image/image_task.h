// Trains a model to give the class of an image, or of each of its pixels.
#pragma once

#include "convert/image_model.h"
#include "data/image/image_examples.h"
#include "losses/loss_set.h"
#include "tasks/image/image_validation.h"

namespace tutti::tasks {

/// Appends an example's pixels and targets to the first two of `inputs`.
void pack(const data::ImageExample& example, Index classes,
          std::vector<std::vector<float>>& inputs);

/// accuracy, precision, recall and f1; or dice and iou.
Metrics scores_of(const models::TaskType& task, std::span<const Index> counts);

/// The graph of the task, whatever feeds it. Without a model, the first input is the logits.
class LabelledTask : public engine::Task {
 public:
  LabelledTask(const models::Model* model, models::Signature signature,
               const losses::LossSet& losses, std::uint64_t seed)
      : model_(model), signature_(std::move(signature)), losses_(losses), seed_(seed) {}

  std::vector<float> initial_weights() const override;
  Value build(Graph& graph, Index examples, double scale) const override;
  Metrics describe(std::span<const double> terms, int /*phases*/) const override {
    return losses_.describe(terms);
  }
  Metrics describe_counts(std::span<const Index> counts) const override {
    return scores_of(*signature_.task, counts);
  }
  std::string size_keys() const override { return "data.size or the model's size"; }

 protected:
  Index classes() const { return std::max<Index>(2, signature_.outputs); }
  Shape first_input(Index examples) const;
  Index places() const;
  std::uint64_t seed() const { return seed_; }

 private:
  const models::Model* model_;
  models::Signature signature_;
  const losses::LossSet& losses_;
  std::uint64_t seed_;
};

class ImageTask final : public LabelledTask {
 public:
  ImageTask(const models::Model& model, const losses::LossSet& losses, std::uint64_t seed,
            data::ImageExamples examples, std::unique_ptr<ImageValidation> validation)
      : LabelledTask(&model, model.signature(), losses, seed),
        examples_(std::move(examples)),
        validation_(std::move(validation)) {}

  Index epoch_size() const override { return examples_.size(); }
  engine::ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;
  std::string origin(Index /*epoch*/, Index example) const override {
    return examples_.origin(example);
  }
  const engine::Validation* validation() const override { return validation_.get(); }
  Index limit_cache(Index bytes, Index examples) const override;

 private:
  data::ImageExamples examples_;
  std::unique_ptr<ImageValidation> validation_;
};

/// On noise of the recipe's shape, made once, so that timings hold no loading.
class GeneratedImageTask final : public LabelledTask {
 public:
  GeneratedImageTask(const models::Model* model, models::Signature signature,
                     const losses::LossSet& losses, Index epoch_size)
      : LabelledTask(model, std::move(signature), losses, 0), epoch_size_(epoch_size) {}

  Index epoch_size() const override { return epoch_size_; }
  engine::ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const override;

 private:
  Index epoch_size_;
  mutable std::mutex mutex_;
  /// By the number of examples.
  mutable std::map<std::size_t, engine::ShardInputs> shards_;
};

}  // namespace tutti::tasks
