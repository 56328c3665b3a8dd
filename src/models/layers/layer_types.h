// The layers that a recipe can stack for itself.
#pragma once

#include <functional>

#include "models/architecture.h"
#include "nn/builder.h"

namespace tutti::models {

struct Layer {
  /// `outputs` is what a layer takes for `channels` if its table leaves that out.
  std::function<Value(const nn::Builder& net, Value x, Index outputs)> apply;
  /// In place of that, for a layer that takes two inputs or more.
  Value (*merge)(Value a, Value b) = nullptr;
};

/// Reads `type` and that type's own keys.
Layer read_layer(const recipe::Table& table);

}  // namespace tutti::models
