// A trained image model, ready to give classes or masks.
#pragma once

#include "convert/image_model.h"
#include "graph/evaluator.h"
#include "weights/safetensors.h"

namespace tutti::convert {

class Predictor {
 public:
  Predictor(const weights::SafetensorsReader& model_file, Device& device);

  const data::ImageFormat& format() const { return model_.format; }
  bool segments() const { return model_.model.signature().task->dense; }

  /// Throws an Error if they are not finite.
  std::vector<float> logits(const data::Image& pixels);
  /// Class numbers, from the logits as they are at `size`.
  data::Image mask(const std::vector<float>& logits, data::ImageSize size) const;

 private:
  ImageModel model_;
  Buffer weights_;
  Evaluator evaluator_;
};

std::vector<double> softmax(std::span<const float> logits);

}  // namespace tutti::convert
