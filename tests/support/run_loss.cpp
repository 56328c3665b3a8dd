#include "support/run_loss.h"

#include "graph/evaluator.h"
#include "losses/loss_set.h"
#include "recipe/recipe.h"

namespace tutti::test {

LossOutcome run_loss(Device& device, const std::string& recipe, const Samples& estimate,
                     const Samples& reference, const LossBatch& batch) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Index time = std::ssize(estimate) / (batch.examples * batch.channels);
  const Value input = graph->differentiable_input({batch.examples, time, batch.channels});
  const Value terms = LossSet(parse_recipe(recipe, "r").table("loss"))
                          .build(input, graph->input(input.shape()), 1, batch.sample_rate);
  Evaluator evaluator(device);
  evaluator.run(std::move(graph), std::vector{estimate, reference});
  return {evaluator.read<double>(terms), evaluator.read_gradient(input)};
}

}  // namespace tutti::test
