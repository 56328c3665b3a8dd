#include "convert/predictor.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/floats.h"
#include "data/image/augment/resize.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::convert {
namespace {

ImageModel model_of(const weights::SafetensorsReader& file) {
  const recipe::Table recipe = weights::recipe_of(file);
  return {recipe.table("model"), models::task_for("predict", recipe, file.path()),
          data::read_image_format(recipe.table("data"))};
}

}  // namespace

Predictor::Predictor(const weights::SafetensorsReader& model_file, Device& device)
    : model_(model_of(model_file)),
      weights_(upload(device, *device.make_stream(),
                      weights::read_state_dict(model_file, model_.model.parameters()))),
      evaluator_(device, weights_.as<float>()) {}

std::vector<float> Predictor::logits(const data::Image& pixels) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value output = model_.model.build(graph->input(model_.input_shape(1)));
  graph->keep(output);
  evaluator_.run(std::move(graph), {&pixels.values, 1});
  std::vector<float> values = evaluator_.read(output);
  if (!all_finite(values)) throw Error("the model's output is not finite");
  return values;
}

// A class at a time, so that a large image with many classes needs little memory.
data::Image Predictor::mask(const std::vector<float>& logits, data::ImageSize size) const {
  const Index k = model_.model.signature().outputs;
  data::Image classes{size, 1, std::vector<float>(size.pixels())};
  std::vector<float> best(size.pixels(), k == 1 ? 0 : -INFINITY);
  for (Index c = 0; c < k; ++c) {
    data::Image plane{format().size, 1, std::vector<float>(format().size.pixels())};
    for (Index i = 0; i < format().size.pixels(); ++i) plane.values[i] = logits[i * k + c];
    plane = data::resize_bilinear(std::move(plane), size);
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

}  // namespace tutti::convert
