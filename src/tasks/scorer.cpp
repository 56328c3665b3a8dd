#include "tasks/scorer.h"

#include <algorithm>

#include "data/channels.h"
#include "metrics/audio_scores.h"

namespace tutti {

Score score(const Audio& reference, const Audio& estimate, const LossSet& losses,
            bool with_gradient, Evaluator& evaluator) {
  Score result{audio_scores(reference.channels, estimate.channels, reference.rate),
               {reference.rate}};
  // Each channel is scored on its own, unless a loss compares them.
  const Index together = losses.needs_stereo() ? std::ssize(reference.channels) : 1;
  const Index parts = std::ssize(reference.channels) / together;
  std::vector<Metrics> scores;
  for (Index part = 0; part < parts; ++part) {
    const auto take = [&](const Audio& audio) {
      return together > 1 ? interleaved(audio.channels) : audio.channels[part];
    };
    auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
    const Shape shape{1, std::ssize(reference.channels.front()), together};
    const Value input = with_gradient ? graph->differentiable_input(shape) : graph->input(shape);
    const Value terms =
        losses.build(input, graph->input(shape), 1 / static_cast<double>(parts), reference.rate);
    evaluator.run(std::move(graph), std::vector{take(estimate), take(reference)});

    scores.push_back(losses.describe(evaluator.read<double>(terms)));
    if (!with_gradient) continue;
    std::ranges::move(separated(evaluator.read_gradient(input), together),
                      std::back_inserter(result.gradient.channels));
  }
  std::ranges::move(mean_of(scores), std::back_inserter(result.metrics));
  return result;
}

}  // namespace tutti
