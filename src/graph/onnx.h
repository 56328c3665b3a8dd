// What an operation writes itself into, to become ONNX. Tensors there have their channels second,
// not last.
#pragma once

#include <set>
#include <span>

#include "graph/onnx_graph.h"
#include "graph/translation.h"

namespace tutti {

class Onnx {
 public:
  using Name = std::string;
  using Names = OnnxGraph::Names;
  using Attributes = OnnxGraph::Attributes;

  /// The inputs that give the two lengths of a stream.
  static constexpr const char* kPosition = "position";
  static constexpr const char* kSignal = "length";

  /// `weights` is the flat array of all parameters.
  /// `fold` works out a static value that is not a parameter itself.
  using Fold = std::function<std::vector<float>(Value)>;
  Onnx(std::span<const float> weights, Fold fold) : weights_(weights), fold_(std::move(fold)) {}

  /// Where an axis of a tensor of that rank lies here.
  static Index axis(Index axis, Index rank) {
    return axis == 0 ? 0 : axis == rank - 1 ? 1 : axis + 1;
  }

  /// Says what stands for an input of the graph.
  void define(Value input, Name name) { values_[input.id()] = std::move(name); }
  /// Writes all that leads to `output`.
  Name write(Value output);
  /// Makes `result` an output of the file.
  void output(const Name& result, OnnxGraph::Port port);
  OnnxGraph& graph() { return graph_; }

  /// Of a value that has been written, or is static.
  Name of(Value value);
  /// As one integer in a list.
  Name of(Length length);
  /// Says what a stream's `state` is in the next pass.
  void carry(Value state, Name next) { carried_[state.id()] = std::move(next); }
  Name carried(Value state) const { return carried_.at(state.id()); }

  Name node(const char* type, Names inputs, Attributes attributes = {});
  Names node_with_outputs(Index outputs, const char* type, Names inputs, Attributes attributes);
  Name cast(const Name& x, OnnxGraph::Type type);
  Name transposed(const Name& x, std::vector<Index> order);
  /// To the order of axes that tutti has, and back.
  Name channels_last(const Name& x, Index rank);
  Name channels_second(const Name& x, Index rank);
  /// The first and the second half of the channels.
  Names halves(const Name& x);
  /// A negative end counts from the back, and one of 0 is the back itself.
  Name slice(const Name& x, Index axis, Length first, Length end);
  /// Zeros at both ends of an axis, by default a sequence's time.
  Name padded(const Name& x, Length front, Length back, Index rank = 3, Index along = 2);
  /// The integers from 0 to `count` - 1.
  Name counting(Length count);

  Name number(float value);
  Name integers(std::vector<Index> values);
  /// Throws an InputError, before it calls `value`, if the file would grow too large.
  Name floats(Shape shape, const std::function<float(Index)>& value);

  /// As tutti stores them.
  std::span<const float> weights(Value parameter);
  /// A static value with its channels second, under its name if it has one, and with axes of 1
  /// added up to `rank`.
  Name parameter(Value parameter, std::size_t rank = 0);

 private:
  Name fresh(const char* stem);
  Name write_term(const LengthTerm& term);

  std::span<const float> weights_;
  Fold fold_;
  std::map<int, std::vector<float>> folded_;
  std::set<int> named_;
  OnnxGraph graph_;
  std::map<int, Name> values_;
  std::map<int, Name> terms_;
  std::map<int, Name> carried_;
  std::map<std::vector<Index>, Name> integers_;
  Index names_ = 0;
  Index floats_ = 0;
};

}  // namespace tutti
