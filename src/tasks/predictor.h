// A trained image model, ready to give classes or masks.
#pragma once

#include "graph/evaluator.h"
#include "models/safetensors.h"
#include "tasks/image_model.h"

namespace tutti {

class Predictor {
 public:
  Predictor(const SafetensorsReader& model_file, Device& device);

  const ImageFormat& format() const { return model_.format; }
  bool segments() const { return model_.model.signature().domain == Domain::Masks; }

  /// Throws an Error if they are not finite.
  std::vector<float> logits(const Image& pixels);
  /// Class numbers, from the logits as they are at `size`.
  Image mask(const std::vector<float>& logits, ImageSize size) const;

 private:
  ImageModel model_;
  Buffer weights_;
  Evaluator evaluator_;
};

std::vector<double> softmax(std::span<const float> logits);

}  // namespace tutti
