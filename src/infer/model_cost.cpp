#include "infer/model_cost.h"

#include "graph/plan.h"
#include "infer/model_stream.h"

namespace tutti::infer {

ModelCost cost_of(const models::Model& model) {
  constexpr Index kSeconds = 4;
  const models::Signature& signature = model.signature();
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  graph->keep(model.build(graph->input({1, kSeconds * signature.sample_rate, signature.outputs})));
  ModelCost cost{};
  const Plan plan = make_plan(std::move(graph), {}, 1);
  for (const Step& step : plan.steps) cost.multiply_adds += step.flops / (2 * kSeconds);
  if (why_not_streamable(model)) return cost;

  Graph whole(Graph::Mode::Translatable);
  const Value input = whole.input({1, 1, signature.outputs});
  const Value output = model.build(input);
  const Index block = ops::least_block(input, output);
  cost.latency_seconds =
      static_cast<double>(block + ops::make_block_graph(input, output, block).delay) /
      static_cast<double>(signature.sample_rate);
  return cost;
}

}  // namespace tutti::infer
