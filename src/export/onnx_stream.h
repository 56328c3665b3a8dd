// Writes a stream's pass as ONNX, with all its state packed into one tensor.
#pragma once

#include "graph/onnx.h"
#include "ops/stream/streaming.h"

namespace tutti::exporter {

/// `input` may be any multiple of the pass's block. Adds the inputs and outputs beside the
/// signal's, and returns the name of the result.
Onnx::Name write_stream(Onnx& o, const ops::BlockGraph& pass, const Onnx::Name& input);

}  // namespace tutti::exporter
