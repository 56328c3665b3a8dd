#include "evaluate/scorer.h"

#include <algorithm>

namespace tutti::evaluate {

metrics::ReferencePeaks peaks_of(const Track& reference) {
  metrics::ReferencePeaks peaks(reference.channels, reference.rate, reference.length);
  reference.play([&](const Channels& piece) { peaks.add(piece); });
  return peaks;
}

ExampleLosses::ExampleLosses(const losses::LossSet& losses, const Track& reference, Index together,
                             Evaluator& evaluator)
    : losses_(losses), together_(together) {
  const Index count = reference.channels / together;
  // Pieces are made equal, so small ones keep the memory from varying with the length.
  const Index piece = reference.length > kPieceFrames ? kPieceFrames / 4 : kPieceFrames;
  const losses::PiecewiseOptions options{reference.length, together, reference.rate, piece,
                                         1 / static_cast<double>(count)};
  examples_.reserve(count);
  for (Index i = 0; i < count; ++i) examples_.emplace_back(losses, options, evaluator);
}

Samples ExampleLosses::example(const Channels& all, std::size_t number) const {
  return interleaved(channels_of(all, {static_cast<Index>(number) * together_, together_}));
}

void ExampleLosses::add(const Channels& estimate, const Channels& reference) {
  for (std::size_t i = 0; i < examples_.size(); ++i) {
    examples_[i].add(example(estimate, i), example(reference, i));
  }
}

std::vector<Metrics> ExampleLosses::values() const {
  std::vector<Metrics> values;
  values.reserve(examples_.size());
  for (const losses::PiecewiseLoss& loss : examples_)
    values.push_back(losses_.describe(loss.terms()));
  return values;
}

Channels ExampleLosses::differentiate(const Channels& estimate, const Channels& reference) {
  Channels gradient;
  for (std::size_t i = 0; i < examples_.size(); ++i) {
    const Samples part = examples_[i].differentiate(example(estimate, i), example(reference, i));
    std::ranges::move(separated(part, together_), std::back_inserter(gradient));
  }
  return gradient;
}

Metrics score(const Track& reference, const Track& estimate, const losses::LossSet& losses,
              Evaluator& evaluator, const std::function<void(Index)>& advance,
              const ChannelSink& gradient) {
  const Track wanted = data::held_if_short(reference);
  metrics::AudioScorer scorer(peaks_of(wanted));
  // Each channel is scored on its own, unless a loss compares them.
  ExampleLosses loss(losses, wanted, losses.needs_stereo() ? wanted.channels : 1, evaluator);
  TrackReader read_estimate = estimate.open();
  wanted.play([&](const Channels& piece) {
    const Channels got = read_estimate(frames_in(piece));
    scorer.add(piece, got);
    loss.add(got, piece);
    advance(frames_in(piece));
  });
  if (gradient) {
    read_estimate = estimate.open();
    wanted.play([&](const Channels& piece) {
      gradient(loss.differentiate(read_estimate(frames_in(piece)), piece));
      advance(frames_in(piece));
    });
  }
  Metrics metrics = scorer.means({0, wanted.channels});
  std::ranges::move(mean_of(loss.values()), std::back_inserter(metrics));
  return metrics;
}

}  // namespace tutti::evaluate
