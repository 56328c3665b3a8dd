// How an operation appears in the two other forms of a model: as a stream, and in ONNX. It
// describes the operation as its caller sees it, so fusions and inner steps do not show.
#pragma once

#include <functional>
#include <map>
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

  /// The same operation on other inputs.
  using Apply = std::function<Value(const Values&)>;

  Values inputs;
  StreamRule stream;
  OnnxRule onnx;
  /// Needed where all inputs may be static, as in a normalised weight.
  Apply again;
};

/// Returns `y`. This replaces what an inner step has said of it.
Value described(Value y, Translation translation);

/// The described values that lead to `output`, with it last and each after its inputs. Static ones
/// are left out.
Values described_steps(Value output);

const Translation& translation_of(Value value);

/// Gives a second graph the parameters of a translatable one, and on request its static values.
class StaticCopies {
 public:
  StaticCopies(const Graph& from, Graph& to);
  Value of(Value original);

 private:
  Graph& to_;
  Values parameters_;
  std::map<int, Value> copies_;
};

}  // namespace tutti
