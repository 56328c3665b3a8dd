#include "tasks/enhance_recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/level_meter.h"
#include "tasks/enhance_validation.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

std::vector<Monitor> monitors_of(const LossSet& losses) {
  std::vector<Monitor> monitors = loss_monitors(losses);
  for (const Monitor& score : enhance_monitors()) monitors.push_back(score);
  return monitors;
}

/// Weights find the signal's sign once they have moved some way, which takes longer at a lower
/// rate.
Index usual_phase_warmup(const TrainOptions& options) {
  const double steps = std::clamp(0.2 / std::max(options.optimizer.lr, 1e-9), 100.0, 1000.0);
  return std::min(std::llround(steps) + options.schedule.warmup_steps(), 1LL * kMaxSteps);
}

EnhanceRecipe complete(const Table& recipe, DataOptions data, std::optional<Model> model,
                       std::optional<Index> steps) {
  const LossSet losses(recipe.table("loss"));
  if (data.segment < losses.shortest_signal()) {
    recipe.table("data").fail(
        "segment_seconds",
        fmt::format("gives {} samples, but the loss needs {}: more than half of its largest FFT",
                    data.segment, losses.shortest_signal()));
  }
  const Table train = recipe.table("train");
  train.has("phase_warmup_steps");
  const TrainOptions options(recipe, monitors_of(losses), steps);
  const bool fresh = model && !model->is_pretrained();
  return {
      std::move(data), std::move(model), losses, options,
      train.integer("phase_warmup_steps", fresh ? usual_phase_warmup(options) : 0, {0, kMaxSteps})};
}

}  // namespace

EnhanceRecipe EnhanceRecipe::for_training(const Table& recipe) {
  DataOptions data = read_data_options(recipe.table("data"));
  Model model = waveform_model(recipe, data.sample_rate, data.channels);
  return complete(recipe, std::move(data), std::move(model), std::nullopt);
}

EnhanceRecipe EnhanceRecipe::for_benchmark(const Table& recipe, Index steps, bool loss_only) {
  DataOptions data = read_data_shape(recipe.table("data"));
  std::optional<Model> model;
  if (!loss_only) model = waveform_model(recipe, data.sample_rate, data.channels);
  return complete(recipe, std::move(data), std::move(model), steps);
}

Model waveform_model(const Table& recipe, Index sample_rate, const ChannelLayout& channels,
                     std::optional<Path> weights) {
  return Model(
      recipe.table("model"),
      {.input = {1, channels.count}, .outputs = channels.count, .sample_rate = sample_rate},
      std::move(weights));
}

double read_level_db(const Table& data) {
  return data.number("level_db", kUsualLevelDb, {-200, 200});
}

std::string model_recipe(const Model& model, const ChannelLayout& channels, double level_db) {
  const std::string level = model.normalization() == Normalization::Running
                                ? ""
                                : fmt::format("level_db = {}\n", level_db);
  return fmt::format("task = \"enhance\"\n\n[data]\nsample_rate = {}\n{}{}\n[model]\n{}",
                     model.signature().sample_rate, level, to_toml(channels), model.options());
}

}  // namespace tutti
