#include "tasks/enhance/enhance_recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tasks/enhance/enhance_validation.h"
#include "tasks/experiment.h"

namespace tutti::tasks {
namespace {

std::vector<engine::Monitor> monitors_of(const losses::LossSet& losses) {
  std::vector<engine::Monitor> monitors = loss_monitors(losses);
  for (const engine::Monitor& score : enhance_monitors()) monitors.push_back(score);
  return monitors;
}

/// Weights find the signal's sign once they have moved some way, which takes longer at a lower
/// rate.
Index usual_phase_warmup(const engine::TrainOptions& options) {
  const double steps = std::clamp(0.2 / std::max(options.optimizer.lr, 1e-9), 100.0, 1000.0);
  return std::min(std::llround(steps) + options.schedule.warmup_steps(), 1LL * recipe::kMaxSteps);
}

EnhanceRecipe complete(const recipe::Table& recipe, data::DataOptions data,
                       std::optional<models::Model> model, std::optional<Index> steps) {
  const losses::LossSet losses(recipe.table("loss"));
  if (data.segment < losses.shortest_signal()) {
    recipe.table("data").fail(
        "segment_seconds",
        fmt::format("gives {} samples, but the loss needs {}: more than half of its largest FFT",
                    data.segment, losses.shortest_signal()));
  }
  const recipe::Table train = recipe.table("train");
  train.has("phase_warmup_steps");
  const engine::TrainOptions options(recipe, monitors_of(losses), steps);
  const bool fresh = model && !model->is_pretrained();
  return {std::move(data), std::move(model), losses, options,
          train.integer("phase_warmup_steps", fresh ? usual_phase_warmup(options) : 0,
                        {0, recipe::kMaxSteps})};
}

}  // namespace

EnhanceRecipe EnhanceRecipe::for_training(const recipe::Table& recipe) {
  data::DataOptions data = data::read_data_options(recipe.table("data"));
  models::Model model =
      infer::waveform_model(recipe, data.sample_rate, data.channels, {}, data.segment);
  return complete(recipe, std::move(data), std::move(model), std::nullopt);
}

EnhanceRecipe EnhanceRecipe::for_benchmark(const recipe::Table& recipe, Index steps,
                                           bool loss_only) {
  data::DataOptions data = data::read_data_shape(recipe.table("data"));
  std::optional<models::Model> model;
  if (!loss_only)
    model = infer::waveform_model(recipe, data.sample_rate, data.channels, {}, data.segment);
  return complete(recipe, std::move(data), std::move(model), steps);
}

}  // namespace tutti::tasks
