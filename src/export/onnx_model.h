// Turns a model file into an ONNX graph.
#pragma once

#include "core/json.h"
#include "graph/onnx_graph.h"
#include "weights/safetensors.h"

namespace tutti::exporter {

struct OnnxModel {
  OnnxGraph graph;
  /// What the graph's metadata holds as text.
  Json facts;
};

/// With `stream`, the graph takes a block and a state. Throws an InputError that names the file if
/// the model has no such form, or is too large.
OnnxModel to_onnx(const weights::SafetensorsReader& model_file, bool stream);

}  // namespace tutti::exporter
