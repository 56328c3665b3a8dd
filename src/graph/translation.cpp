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
    if (!needed[id] || graph.tensors()[id].source != Graph::Source::Operation) continue;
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

}  // namespace tutti
