// The bytes of an ONNX file. Only this part sees libonnx.
#pragma once

#include "graph/onnx_graph.h"

namespace tutti::exporter {

/// Equal graphs give equal bytes. Throws an Error if libonnx's checker finds a fault.
std::string encode_onnx(OnnxGraph graph);

}  // namespace tutti::exporter
