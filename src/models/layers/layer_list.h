// Reads a model's `layers`, and writes out the `blocks` among them.
#pragma once

#include "models/layers/layer_types.h"

namespace tutti::models {

struct ListedLayer {
  /// In full, with the names of its blocks.
  std::string name;
  /// To start a message with.
  std::string where;
  /// 0 is the model's input, and i + 1 the output of layer i.
  std::vector<std::size_t> sources;
  Layer layer;
  /// Whether its weights set the number of channels.
  bool projects;
};

/// Each comes after its sources.
std::vector<ListedLayer> read_layers(const recipe::Table& model);

}  // namespace tutti::models
