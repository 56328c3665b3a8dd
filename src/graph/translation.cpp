#include "graph/translation.h"

#include <algorithm>

#include "core/error.h"

namespace tutti {

Value described(Value y, Translation translation) {
  if (y.graph().is_translatable()) {
    y.graph().describe(y, std::make_shared<const Translation>(std::move(translation)));
  }
  return y;
}

Values described_steps(Value output) {
  Graph& graph = output.graph();
  std::vector<bool> needed(output.id() + 1);
  needed.back() = true;
  Values steps;
  for (int id = output.id(); id >= 0; --id) {
    const Graph::Tensor& tensor = graph.tensors()[id];
    if (!needed[id] || tensor.source != Graph::Source::Operation || tensor.is_static) continue;
    for (const Value input : translation_of(steps.emplace_back(graph, id)).inputs) {
      needed[input.id()] = true;
    }
  }
  std::ranges::reverse(steps);
  return steps;
}

const Translation& translation_of(Value value) {
  const Graph::Tensor& tensor = value.graph().tensors()[value.id()];
  if (tensor.translation) return *tensor.translation;
  throw Error("{} has no translation", value.graph().nodes()[tensor.index].op->name());
}

StaticCopies::StaticCopies(const Graph& from, Graph& to) : to_(to) {
  for (const Parameter& each : from.parameters().all()) parameters_.push_back(to.parameter(each));
}

Value StaticCopies::of(Value original) {
  const Graph& from = original.graph();
  const Graph::Tensor& tensor = from.tensors()[original.id()];
  if (tensor.source == Graph::Source::Parameter) return parameters_[tensor.index];
  if (const auto known = copies_.find(original.id()); known != copies_.end()) return known->second;
  const auto copy = [&] {
    if (tensor.source == Graph::Source::Constant)
      return to_.constant(from.constants()[tensor.index], tensor.shape);
    Values inputs = translation_of(original).inputs;
    for (Value& input : inputs) input = of(input);
    return translation_of(original).again(inputs);
  };
  return copies_.emplace(original.id(), copy()).first->second;
}

}  // namespace tutti
