#include "graph/inspection.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tutti {
namespace {

template <class T>
bool stays_below(Stream& stream, const std::byte* data, Index bytes, T limit) {
  std::vector<T> values(bytes / bytes_of<T>(1));
  stream.read(values.data(), data, bytes);
  return std::ranges::all_of(values, [&](T value) { return std::abs(value) < limit; });
}

}  // namespace

std::string landmark(const Graph& graph, int node) {
  for (const char* relation = "at"; node >= 0; relation = "after") {
    int source = -1;
    for (const Value input : graph.nodes()[node].inputs) {
      const Graph::Tensor& tensor = graph.tensors()[input.id()];
      if (tensor.source == Graph::Source::Parameter) {
        return fmt::format("{} {}", relation, graph.parameters().all()[tensor.index].name);
      }
      const bool computed =
          tensor.source == Graph::Source::Operation || tensor.source == Graph::Source::Gathered;
      if (computed && source < 0) source = tensor.index;
    }
    node = source;
  }
  return "";
}

// Padding that an operation never writes would otherwise look like a fault.
void Inspection::before(const Execution& execution, Index step) {
  for (const int block : execution.plan().steps[step].born) {
    execution.stream().zero(execution.address(block), execution.plan().blocks[block].bytes);
  }
}

void Inspection::after(const Execution& execution, Index step) {
  if (first_fault_) return;
  const Step& ran = execution.plan().steps[step];
  const bool accumulates = ran.kind == Step::Kind::Accumulate;
  const float limit = accumulates ? limit_ : std::numeric_limits<float>::infinity();
  std::vector<int> written = accumulates ? ran.blocks : ran.born;
  written.insert(written.end(), ran.updated.begin(), ran.updated.end());
  for (const int id : written) {
    const Block& block = execution.plan().blocks[id];
    if (!block.type) continue;
    const std::byte* data = execution.address(id);
    if (!(block.type == Type::Float
              ? stays_below<float>(execution.stream(), data, block.bytes, limit)
              : stays_below<double>(execution.stream(), data, block.bytes, limit))) {
      first_fault_ = step;
    }
  }
}

std::string describe_fault(const Plan& plan, Index step, float limit) {
  const Graph& graph = *plan.graph;
  const Step& ran = plan.steps.at(step);
  if (ran.kind == Step::Kind::AddGradients) return "a sum of two gradients overflows";
  if (ran.kind == Step::Kind::Accumulate) {
    return fmt::format("the gradient of {} reaches {:.0f}, which is too large to sum",
                       graph.parameters().all()[graph.tensors()[ran.index].index].name, limit);
  }
  const std::string place = landmark(graph, ran.index);
  return fmt::format("the {} pass of {}{} gives the first values that are not finite",
                     ran.kind == Step::Kind::Forward ? "forward" : "backward", name_of(graph, ran),
                     place.empty() ? "" : " (" + place + ")");
}

}  // namespace tutti
