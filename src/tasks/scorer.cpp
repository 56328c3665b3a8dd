#include "tasks/scorer.h"

#include <algorithm>

#include "metrics/audio_scores.h"

namespace tutti {

Score score(const Audio& reference, const Audio& estimate, const LossSet& losses,
            bool with_gradient, Evaluator& evaluator) {
  Score result{audio_scores(reference.channels, estimate.channels, reference.rate),
               {reference.rate}};
  std::vector<Metrics> channels;
  for (std::size_t c = 0; c < reference.channels.size(); ++c) {
    const Samples& wanted = reference.channels[c];
    const Samples& got = estimate.channels[c];
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Shape shape{1, std::ssize(wanted), 1};
    const Value input = with_gradient ? graph->differentiable_input(shape) : graph->input(shape);
    const Value terms = losses.build(input, graph->input(shape),
                                     1 / static_cast<double>(reference.channels.size()));
    evaluator.run(std::move(graph), std::vector{got, wanted});

    channels.push_back(losses.describe(evaluator.read<double>(terms)));
    if (with_gradient) result.gradient.channels.push_back(evaluator.read_gradient(input));
  }
  std::ranges::move(mean_of(channels), std::back_inserter(result.metrics));
  return result;
}

}  // namespace tutti
