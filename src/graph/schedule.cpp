#include "graph/schedule.h"

#include <algorithm>

namespace tutti {
namespace {

std::vector<bool> live_nodes(const Graph& graph) {
  std::vector<bool> needed;
  for (const Graph::Tensor& tensor : graph.tensors()) needed.push_back(tensor.kept);
  std::vector<bool> live(graph.nodes().size());
  for (Index i = std::ssize(live) - 1; i >= 0; --i) {
    const Graph::Node& node = graph.nodes()[i];
    live[i] = std::ranges::any_of(node.outputs, [&](Value v) -> bool { return needed[v.id()]; });
    if (!live[i]) continue;
    for (const Value input : node.inputs) needed[input.id()] = true;
  }
  return live;
}

}  // namespace

std::vector<std::vector<int>> schedule_stages(const Graph& graph) {
  const std::vector<bool> live = live_nodes(graph);
  std::vector<std::size_t> ready_in(graph.tensors().size());
  std::vector<std::vector<int>> stages(1);
  for (int i = 0; i < std::ssize(live); ++i) {
    if (!live[i]) continue;
    const Graph::Node& node = graph.nodes()[i];
    std::size_t stage = 0;
    for (const Value input : node.inputs) stage = std::max(stage, ready_in[input.id()]);
    for (const Value output : node.outputs) {
      const bool shared = graph.tensors()[output.id()].source == Graph::Source::Gathered;
      ready_in[output.id()] = stage + (shared ? 1 : 0);
    }
    if (stage == stages.size()) stages.emplace_back();
    stages[stage].push_back(i);
  }
  return stages;
}

}  // namespace tutti
