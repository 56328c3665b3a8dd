// How an operation appears in the two other forms of a model: as a stream, and in ONNX. It
// describes the operation as its caller sees it, so fusions and inner steps do not show.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tutti {

class Onnx;
namespace ops {
class Streaming;
}

using Values = std::vector<Value>;

/// A sequence in a stream. Each pass brings its next `block`, which lags the stream's input by
/// `delay` frames. Frames before 0 and from `length` on are not part of it, and may hold anything.
///
/// The delay is long enough that no frame is out before its place is certain. So the length may be
/// worked out as if the signal ended with the newest sample, whether or not it does.
struct Flow {
  Value block;
  Index delay;
  Length length;
};

struct Translation {
  using StreamRule = std::function<Flow(ops::Streaming&)>;
  /// Returns the name of the result.
  using OnnxRule = std::function<std::string(Onnx&)>;

  Values inputs;
  StreamRule stream;
  OnnxRule onnx;
};

/// Returns `y`. This replaces what an inner step has said of it.
Value described(Value y, Translation translation);

/// The described values that lead to `output`, with it last and each after its inputs.
Values described_steps(Value output);

const Translation& translation_of(Value value);

}  // namespace tutti
