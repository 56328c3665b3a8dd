#include "tasks/enhancer.h"

#include "core/error.h"
#include "data/data_options.h"
#include "models/model_file.h"
#include "models/state_dict.h"
#include "tasks/enhance_recipe.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

Table audio_recipe_of(const SafetensorsReader& file) {
  Table recipe = recipe_of(file);
  if (check_outline(recipe, true) == Domain::Waveforms) return recipe;
  throw InputError("{} is a model for images; use `tutti predict`", file.path().string());
}

}  // namespace

Enhancer::Enhancer(const SafetensorsReader& model_file, Device& device)
    : Enhancer(model_file, audio_recipe_of(model_file), device) {}

Enhancer::Enhancer(const SafetensorsReader& model_file, const Table& recipe, Device& device)
    : device_(device),
      sample_rate_(read_sample_rate(recipe.table("data"), kRequired)),
      channels_(read_channel_layout(recipe.table("data"))),
      level_db_(read_level_db(recipe_of(model_file).table("data"))),
      model_(waveform_model(recipe, sample_rate_, channels_)),
      weights_(
          upload(device, *device.make_stream(), read_state_dict(model_file, model_.parameters()))),
      evaluator_(device, weights_.as<float>()) {}

Enhancer::Enhancer(Model model, ChannelLayout channels, double level_db, const Evaluator& trainer)
    : device_(trainer.device()),
      sample_rate_(model.signature().sample_rate),
      channels_(channels),
      level_db_(level_db),
      model_(std::move(model)),
      evaluator_(device_, trainer.weights()) {
  trainer.synchronize();
}

Channels Enhancer::run(const Channels& signal) {
  const Index length = std::ssize(signal.at(0));
  const Samples noisy = interleaved(signal);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value estimate = model_.build(graph->input({1, length, channels_.count}));
  graph->keep(estimate);
  evaluator_.run(std::move(graph), {&noisy, 1});
  return separated(evaluator_.read(estimate), channels_.count);
}

}  // namespace tutti
