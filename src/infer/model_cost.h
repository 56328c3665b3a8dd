// What papers report of an enhancer beside its size.
#pragma once

#include <optional>

#include "models/model.h"

namespace tutti::infer {

struct ModelCost {
  /// Of its matrix products and convolutions, for a second of audio, on an input of four.
  double multiply_adds;
  /// The least block and the look-ahead, if it can stream.
  std::optional<double> latency_seconds;
};

ModelCost cost_of(const models::Model& model);

}  // namespace tutti::infer
