#include "tasks/enhancer.h"

#include "core/error.h"
#include "data/data_options.h"
#include "data/resample.h"
#include "models/model_file.h"
#include "models/state_dict.h"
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
    : sample_rate_(read_sample_rate(recipe.table("data"), kRequired)),
      model_(recipe.table("model")),
      weights_(
          upload(device, *device.make_stream(), read_state_dict(model_file, model_.parameters()))),
      evaluator_(device, weights_.as<float>()) {}

Audio Enhancer::enhance(Audio audio) {
  for (Samples& channel : audio.channels) {
    const Index frames = std::ssize(channel);
    const Index length = resampled_length(frames, audio.rate, sample_rate_);
    const Samples noisy = resample(channel, audio.rate, sample_rate_, length);
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Value estimate = model_.build(graph->input({1, length, 1}));
    graph->keep(estimate);
    evaluator_.run(std::move(graph), {&noisy, 1});
    channel = resample(evaluator_.read(estimate), sample_rate_, audio.rate, frames);
  }
  return audio;
}

}  // namespace tutti
