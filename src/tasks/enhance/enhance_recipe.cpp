#include "tasks/enhance/enhance_recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "losses/adversarial/adversarial.h"
#include "tasks/enhance/enhance_validation.h"
#include "tasks/experiment.h"

namespace tutti::tasks {
namespace {

/// Weights find the signal's sign once they have moved some way, which takes longer at a lower
/// rate.
Index usual_phase_warmup(const engine::Phase& options) {
  const double steps = std::clamp(0.2 / std::max(options.optimizer.lr, 1e-9), 100.0, 1000.0);
  return std::min(std::llround(steps) + options.schedule.warmup_steps(), 1LL * recipe::kMaxSteps);
}

/// What its own tables leave out is as for the model.
engine::Phase discriminator_phase(const recipe::Table& recipe,
                                  const losses::Adversarial& adversarial) {
  const recipe::Table own = recipe.table("loss").table(adversarial.name());
  for (const char* key : {"optimizer", "schedule"}) own.table(key).fill_from(recipe.table(key));
  return {"discriminator", own, adversarial.after()};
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
  engine::TrainOptions options(recipe, {enhance_monitors(losses), true}, steps);
  ParameterLayout trained = model ? model->parameters() : ParameterLayout();
  if (const losses::Adversarial* adversarial = losses.adversarial()) {
    if (data.segment < adversarial->shortest_signal()) {
      recipe.table("data").fail("segment_seconds", "is shorter than a discriminator's period");
    }
    options.phases.push_back(discriminator_phase(recipe, *adversarial));
    // A benchmark times the whole step.
    if (steps) options.phases.back().first_step = 1;
    const ParameterLayout discriminator = adversarial->parameters();
    for (const Parameter& parameter : discriminator.all()) trained.add(parameter);
  }
  const bool fresh = model && !model->is_pretrained();
  const Index warmup =
      train.integer("phase_warmup_steps", fresh ? usual_phase_warmup(options.phases.front()) : 0,
                    {0, recipe::kMaxSteps});
  return {std::move(data),    std::move(model), losses,
          std::move(options), warmup,           std::move(trained)};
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
