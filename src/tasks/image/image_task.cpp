#include "tasks/image/image_task.h"

#include "metrics/class_scores.h"
#include "ops/elementwise/dropout.h"
#include "ops/reduce/class_counts.h"

namespace tutti::tasks {

void pack(const data::ImageExample& example, Index classes,
          std::vector<std::vector<float>>& inputs) {
  inputs[0].insert(inputs[0].end(), example.pixels.begin(), example.pixels.end());
  if (example.mask.empty()) inputs[1].push_back(static_cast<float>(example.label));
  // Only the value of data.ignore lies above the classes.
  for (const float value : example.mask)
    inputs[1].push_back(value < static_cast<float>(classes) ? value : -1);
}

Metrics scores_of(const models::TaskType& task, std::span<const Index> counts) {
  return task.dense ? metrics::overlap_scores(counts) : metrics::classification_scores(counts);
}

std::vector<float> LabelledTask::initial_weights() const {
  return model_ != nullptr ? model_->initial_weights(seed_) : std::vector<float>();
}

Index LabelledTask::places() const {
  return signature_.task->dense ? signature_.input[0] * signature_.input[1] : 1;
}

Shape LabelledTask::first_input(Index examples) const {
  if (model_ == nullptr) return {examples, places(), signature_.outputs};
  return {examples, signature_.input[0], signature_.input[1], signature_.input[2]};
}

Value LabelledTask::build(Graph& graph, Index examples, double scale) const {
  const Shape shape = first_input(examples);
  const Value input = model_ != nullptr ? graph.input(shape) : graph.differentiable_input(shape);
  const Value targets = graph.input({examples, places()});
  graph.declare_random_keys(examples);
  const Value logits = model_ != nullptr ? model_->build(input) : input;
  graph.tally(ops::class_counts(ops::predicted_classes(logits), targets, classes()));
  return losses_.build(logits, targets, scale);
}

engine::ShardInputs ImageTask::load(Index /*step*/, Index epoch,
                                    std::span<const Index> examples) const {
  auto inputs = std::make_shared<std::vector<std::vector<float>>>(2);
  inputs->front().reserve(element_count(first_input(std::ssize(examples))));
  for (const Index number : examples) pack(examples_.load(epoch, number), classes(), *inputs);
  inputs->push_back(ops::random_keys(seed(), epoch, examples));
  return inputs;
}

Index ImageTask::limit_cache(Index bytes, Index examples) const {
  const Index valid = validation_ ? validation_->decoded_bytes() : 0;
  return std::min(examples_.cache().limit_to(bytes),
                  examples_.decoded_bytes(examples, true) + valid);
}

engine::ShardInputs GeneratedImageTask::load(Index /*step*/, Index epoch,
                                             std::span<const Index> examples) const {
  const std::lock_guard lock(mutex_);
  engine::ShardInputs& shard = shards_[examples.size()];
  if (shard) return shard;
  Random random(0, "generated");
  std::vector<float> pixels(element_count(first_input(std::ssize(examples))));
  random.fill_uniform(pixels, 0, 1);
  std::vector<float> targets(std::ssize(examples) * places());
  for (float& target : targets) target = static_cast<float>(random.below(classes()));
  return shard = std::make_shared<std::vector<std::vector<float>>>(
             std::vector{pixels, targets, ops::random_keys(0, epoch, examples)});
}

}  // namespace tutti::tasks
