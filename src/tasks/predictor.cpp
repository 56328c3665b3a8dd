#include "tasks/predictor.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"
#include "data/resize.h"
#include "models/model_file.h"
#include "models/state_dict.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

ImageModel model_of(const SafetensorsReader& file) {
  const Table recipe = recipe_of(file);
  const Domain domain = check_outline(recipe, true);
  if (domain == Domain::Waveforms) {
    throw InputError("{} is a model for audio; use `tutti enhance`", file.path().string());
  }
  return {recipe.table("model"), domain, read_image_format(recipe.table("data"))};
}

}  // namespace

Predictor::Predictor(const SafetensorsReader& model_file, Device& device)
    : model_(model_of(model_file)),
      weights_(upload(device, *device.make_stream(),
                      read_state_dict(model_file, model_.model.parameters()))),
      evaluator_(device, weights_.as<float>()) {}

std::vector<float> Predictor::logits(const Image& pixels) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value output = model_.model.build(graph->input(model_.input_shape(1)));
  graph->keep(output);
  evaluator_.run(std::move(graph), {&pixels.values, 1});
  std::vector<float> values = evaluator_.read(output);
  if (!all_finite(values)) throw Error("the model's output is not finite");
  return values;
}

// A class at a time, so that a large image with many classes needs little memory.
Image Predictor::mask(const std::vector<float>& logits, ImageSize size) const {
  const Index k = model_.model.signature().outputs;
  Image classes{size, 1, std::vector<float>(size.pixels())};
  std::vector<float> best(size.pixels(), k == 1 ? 0 : -INFINITY);
  for (Index c = 0; c < k; ++c) {
    Image plane{format().size, 1, std::vector<float>(format().size.pixels())};
    for (Index i = 0; i < format().size.pixels(); ++i) plane.values[i] = logits[i * k + c];
    plane = resize_bilinear(std::move(plane), size);
    for (Index i = 0; i < size.pixels(); ++i) {
      if (plane.values[i] <= best[i]) continue;
      best[i] = plane.values[i];
      classes.values[i] = static_cast<float>(k == 1 ? 1 : c);
    }
  }
  return classes;
}

std::vector<double> softmax(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  std::vector<double> shares;
  double total = 0;
  for (const float logit : logits) total += shares.emplace_back(std::exp(logit - largest));
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace tutti
