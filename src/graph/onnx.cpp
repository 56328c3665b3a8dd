#include "graph/onnx.h"

#include <limits>

#include "core/error.h"

namespace tutti {
namespace {

/// Protobuf stops at 2 GiB. This leaves room for the nodes.
constexpr Index kMostOnnxFloats = 500'000'000;

const char* operator_for(LengthTerm::Kind kind) {
  switch (kind) {
    case LengthTerm::Kind::Add:
      return "Add";
    case LengthTerm::Kind::Subtract:
      return "Sub";
    case LengthTerm::Kind::Multiply:
      return "Mul";
    case LengthTerm::Kind::Divide:
      return "Div";
    case LengthTerm::Kind::Shorter:
      return "Min";
    default:
      return "Max";
  }
}

}  // namespace

Onnx::Name Onnx::write(Value output) {
  for (const Value step : described_steps(output)) define(step, translation_of(step).onnx(*this));
  return of(output);
}

void Onnx::output(const Name& result, OnnxGraph::Port port) {
  graph_.nodes.push_back({"Identity", {result}, {port.name}});
  graph_.outputs.push_back(std::move(port));
}

Onnx::Name Onnx::of(Value value) {
  if (value.is_static() && !values_.contains(value.id())) define(value, parameter(value));
  return values_.at(value.id());
}

Onnx::Name Onnx::of(Length length) {
  if (length.is_fixed()) return integers({length.value()});
  if (!terms_.contains(length.term())) {
    // A copy, since it is the writing that may add terms to the graph.
    const LengthTerm term = length.graph().terms()[length.term()];
    terms_[length.term()] = write_term(term);
  }
  return terms_[length.term()];
}

Onnx::Name Onnx::write_term(const LengthTerm& term) {
  if (term.kind == LengthTerm::Kind::Position) return kPosition;
  if (term.kind == LengthTerm::Kind::Signal) return kSignal;
  if (term.kind == LengthTerm::Kind::Time)
    return slice(node("Shape", {values_.at(term.tensor)}), 0, 2, 3);
  return node(operator_for(term.kind), {of(term.a), of(term.b)});
}

Onnx::Name Onnx::node(const char* type, Names inputs, Attributes attributes) {
  return node_with_outputs(1, type, std::move(inputs), std::move(attributes)).front();
}

Onnx::Names Onnx::node_with_outputs(Index outputs, const char* type, Names inputs,
                                    Attributes attributes) {
  Names names(outputs);
  for (Name& name : names) name = fresh(type);
  graph_.nodes.push_back({type, std::move(inputs), names, std::move(attributes)});
  return names;
}

Onnx::Name Onnx::cast(const Name& x, OnnxGraph::Type type) {
  return node("Cast", {x}, {{"to", Index{type}}});
}

Onnx::Name Onnx::transposed(const Name& x, std::vector<Index> order) {
  return node("Transpose", {x}, {{"perm", std::move(order)}});
}

Onnx::Names Onnx::halves(const Name& x) {
  return node_with_outputs(2, "Split", {x}, {{"axis", 1}});
}

Onnx::Name Onnx::slice(const Name& x, Index axis, Length first, Length end) {
  if (first == 0 && end == 0) return x;
  if (end == 0) end = std::numeric_limits<Index>::max();
  return node("Slice", {x, of(first), of(end), integers({axis})});
}

Onnx::Name Onnx::channels_last(const Name& x, Index rank) {
  std::vector<Index> order(rank);
  for (Index i = 0; i < rank; ++i) order[i] = axis(i, rank);
  return rank > 2 ? transposed(x, std::move(order)) : x;
}

Onnx::Name Onnx::channels_second(const Name& x, Index rank) {
  std::vector<Index> order(rank);
  for (Index i = 0; i < rank; ++i) order[axis(i, rank)] = i;
  return rank > 2 ? transposed(x, std::move(order)) : x;
}

Onnx::Name Onnx::padded(const Name& x, Length front, Length back, Index rank, Index along) {
  Names pads;
  for (const Length each : {front, back}) {
    pads.insert(pads.end(), {integers(Shape(along)), of(each)});
    if (along + 1 < rank) pads.push_back(integers(Shape(rank - along - 1)));
  }
  return node("Pad", {x, node("Concat", pads, {{"axis", 0}})});
}

Onnx::Name Onnx::counting(Length count) {
  const auto scalar = [&](Length length) { return node("Squeeze", {of(length)}); };
  return node("Range", {scalar(0), scalar(count), scalar(1)});
}

Onnx::Name Onnx::number(float value) {
  return floats({}, [=](Index /*i*/) { return value; });
}

Onnx::Name Onnx::integers(std::vector<Index> values) {
  Name& name = integers_[values];
  if (name.empty()) {
    name = fresh("integers");
    const Index count = std::ssize(values);
    graph_.constants.push_back({name, {count}, std::move(values)});
  }
  return name;
}

Onnx::Name Onnx::floats(Shape shape, const std::function<float(Index)>& value) {
  Index count = 1;
  for (const Index extent : shape) count *= extent;
  floats_ += count;
  if (floats_ > kMostOnnxFloats) {
    throw InputError(
        "its weights and Fourier bases take more than the 2 GB that an ONNX file can hold; a basis "
        "grows with the square of fft_size");
  }
  std::vector<float> values(count);
  for (Index i = 0; i < count; ++i) values[i] = value(i);
  graph_.constants.push_back({fresh("floats"), std::move(shape), std::move(values)});
  return graph_.constants.back().name;
}

std::span<const float> Onnx::weights(Value parameter) {
  Graph& graph = parameter.graph();
  const Graph::Tensor& tensor = graph.tensors()[parameter.id()];
  if (tensor.view_of >= 0) return weights({graph, tensor.view_of});
  if (tensor.source == Graph::Source::Parameter)
    return tutti::slice(weights_, graph.parameter_of(parameter));
  std::vector<float>& values = folded_[parameter.id()];
  if (values.empty()) values = fold_(parameter);
  return values;
}

Onnx::Name Onnx::parameter(Value parameter, std::size_t rank) {
  Shape shape = parameter.shape();
  const Index channels = shape.size() > 2 ? shape.back() : 1;
  const Index filter = parameter.count() / shape.front();
  const Index taps = filter / channels;
  if (shape.size() > 2) {
    shape.pop_back();
    shape.insert(shape.begin() + 1, channels);
  }
  shape.resize(std::max(rank, shape.size()), 1);
  const std::span<const float> stored = weights(parameter);
  floats(std::move(shape), [&](Index i) {
    const Index within = i % filter;
    return stored[i - within + within % taps * channels + within / taps];
  });
  const Graph& graph = parameter.graph();
  if (graph.tensors()[parameter.id()].source == Graph::Source::Parameter &&
      named_.insert(parameter.id()).second) {
    graph_.constants.back().name = graph.parameter_of(parameter).name;
  }
  return graph_.constants.back().name;
}

// No parameter's name ends in a number after a slash.
Onnx::Name Onnx::fresh(const char* stem) { return fmt::format("{}/{}", stem, names_++); }

}  // namespace tutti
