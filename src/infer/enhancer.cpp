#include "infer/enhancer.h"

#include "core/error.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::infer {
namespace {

recipe::Table audio_recipe_of(const weights::SafetensorsReader& file) {
  recipe::Table recipe = weights::recipe_of(file);
  models::task_for("enhance", recipe, file.path());
  return recipe;
}

}  // namespace

Enhancer::Enhancer(const weights::SafetensorsReader& model_file, Device& device)
    : Enhancer(model_file, audio_recipe_of(model_file), device) {}

Enhancer::Enhancer(const weights::SafetensorsReader& model_file, const recipe::Table& recipe,
                   Device& device)
    : device_(device),
      sample_rate_(read_sample_rate(recipe.table("data"), recipe::kRequired)),
      channels_(read_channel_layout(recipe.table("data"))),
      trained_(read_trained_on(weights::recipe_of(model_file).table("data"))),
      model_(waveform_model(recipe, sample_rate_, channels_)),
      weights_(upload(device, *device.make_stream(),
                      weights::read_state_dict(model_file, model_.parameters()))),
      evaluator_(device, weights_.as<float>()) {}

Enhancer::Enhancer(models::Model model, ChannelLayout channels, double level_db,
                   const Evaluator& trainer)
    : device_(trainer.device()),
      sample_rate_(model.signature().sample_rate),
      channels_(channels),
      trained_{level_db},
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

}  // namespace tutti::infer
