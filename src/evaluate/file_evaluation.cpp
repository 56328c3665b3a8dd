#include "evaluate/file_evaluation.h"

#include <algorithm>

#include "evaluate/scorer.h"
#include "metrics/audio_scorer.h"

namespace tutti::evaluate {

std::vector<ExampleScores> evaluate_file(const data::ExampleTracks& tracks,
                                         infer::Enhancer& enhancer,
                                         const infer::CleaningOptions& options,
                                         const losses::LossSet& losses, Evaluator& evaluator,
                                         const std::function<void(const AudioPreview&)>& hear) {
  const Track& clean = tracks.clean;
  const Index together = enhancer.channels().count;
  const metrics::ReferencePeaks peaks = peaks_of(clean);
  metrics::AudioScorer of_enhanced(peaks);
  metrics::AudioScorer of_input(peaks);
  ExampleLosses loss(losses, clean, together, evaluator);

  infer::Cleaner cleaner(enhancer, options, tracks.noisy);
  const TrackReader read_noisy = tracks.noisy.open();
  Index unread = clean.length;
  Channels noisy(clean.channels);
  Channels enhanced(clean.channels);
  clean.play([&](const Channels& reference) {
    const Index count = frames_in(reference);
    while (frames_in(enhanced) < count) {
      const Channels more = read_noisy(std::min(unread, clean.rate));
      append_frames(noisy, more);
      append_frames(enhanced, cleaner.push(more));
      unread -= frames_in(more);
      if (unread == 0) append_frames(enhanced, cleaner.finish());
    }
    const AudioPreview piece{{clean.rate, take_frames(noisy, count)},
                             {clean.rate, take_frames(enhanced, count)},
                             {clean.rate, reference}};
    of_enhanced.add(reference, piece.enhanced.channels);
    of_input.add(reference, piece.noisy.channels);
    loss.add(piece.enhanced.channels, reference);
    hear(piece);
  });

  std::vector<ExampleScores> examples;
  for (Metrics& metrics : loss.values()) {
    const Range channels{std::ssize(examples) * together, together};
    const Metrics input = of_input.means(channels);
    std::ranges::move(with_gain(of_enhanced.means(channels), value_of(input, "si_sdr")),
                      std::back_inserter(metrics));
    examples.push_back({std::move(metrics), input});
  }
  return examples;
}

Metrics with_gain(Metrics scores, std::optional<double> input_si_sdr) {
  std::optional<double> gain = value_of(scores, "si_sdr");
  if (gain) *gain -= input_si_sdr.value();
  scores.insert(scores.begin() + 1, {"si_sdr_gain", gain});
  return scores;
}

}  // namespace tutti::evaluate
