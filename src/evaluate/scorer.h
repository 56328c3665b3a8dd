// Compares an estimate with its reference, by the metrics and by a recipe's loss, piece by piece.
#pragma once

#include "data/audio/track.h"
#include "losses/waveform/piecewise_loss.h"
#include "metrics/audio_scorer.h"

namespace tutti::evaluate {

metrics::ReferencePeaks peaks_of(const Track& reference);

/// A loss for each example of a recording, whose channels lie side by side.
class ExampleLosses {
 public:
  /// Each example has `together` channels. The gradient is that of the mean over them.
  ExampleLosses(const losses::LossSet& losses, const Track& reference, Index together,
                Evaluator& evaluator);

  void add(const Channels& estimate, const Channels& reference);
  /// For each example, once all has been added.
  std::vector<Metrics> values() const;
  /// A second pass. Gives as much of d loss / d estimate as is ready.
  Channels differentiate(const Channels& estimate, const Channels& reference);

 private:
  Samples example(const Channels& all, std::size_t number) const;

  const losses::LossSet& losses_;
  Index together_;
  std::vector<losses::PiecewiseLoss> examples_;
};

/// Gives means over the channels. The two must have the same rate and channels. `advance` hears of
/// the frames that have been scored, and `gradient`, if there is one, gets d loss / d estimate.
Metrics score(const Track& reference, const Track& estimate, const losses::LossSet& losses,
              Evaluator& evaluator, const std::function<void(Index)>& advance,
              const ChannelSink& gradient = {});

}  // namespace tutti::evaluate
