#include "tasks/enhance_recipe.h"

#include <fmt/format.h>

#include "tasks/enhance_validation.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

std::vector<Monitor> monitors_of(const LossSet& losses) {
  std::vector<Monitor> monitors = loss_monitors(losses);
  for (const Monitor& score : enhance_monitors()) monitors.push_back(score);
  return monitors;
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
  return {std::move(data), std::move(model), losses,
          TrainOptions(recipe, monitors_of(losses), steps)};
}

}  // namespace

EnhanceRecipe EnhanceRecipe::for_training(const Table& recipe) {
  DataOptions data = read_data_options(recipe.table("data"));
  Model model = waveform_model(recipe, data.channels);
  return complete(recipe, std::move(data), std::move(model), std::nullopt);
}

EnhanceRecipe EnhanceRecipe::for_benchmark(const Table& recipe, Index steps, bool loss_only) {
  DataOptions data = read_data_shape(recipe.table("data"));
  std::optional<Model> model;
  if (!loss_only) model = waveform_model(recipe, data.channels);
  return complete(recipe, std::move(data), std::move(model), steps);
}

Model waveform_model(const Table& recipe, const ChannelLayout& channels) {
  return Model(recipe.table("model"), {Domain::Waveforms, {1, channels.count}, channels.count});
}

std::string model_recipe(const Model& model, Index sample_rate, const ChannelLayout& channels) {
  return fmt::format("task = \"enhance\"\n\n[data]\nsample_rate = {}\n{}\n[model]\n{}", sample_rate,
                     to_toml(channels), model.options());
}

}  // namespace tutti
