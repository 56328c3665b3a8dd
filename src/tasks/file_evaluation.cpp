#include "tasks/file_evaluation.h"

#include <algorithm>

#include "tasks/enhance_validation.h"
#include "tasks/scorer.h"

namespace tutti {

std::vector<ExampleScores> evaluate_file(const ExampleTracks& tracks, Enhancer& enhancer,
                                         const CleaningOptions& options, const LossSet& losses,
                                         Evaluator& evaluator,
                                         const std::function<void(const AudioPreview&)>& hear) {
  const Track& clean = tracks.clean;
  const Index together = enhancer.channels().count;
  const ReferencePeaks peaks = peaks_of(clean);
  AudioScorer of_enhanced(peaks);
  AudioScorer of_input(peaks);
  ExampleLosses loss(losses, clean, together, evaluator);

  Cleaner cleaner(enhancer, options, tracks.noisy);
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

}  // namespace tutti
