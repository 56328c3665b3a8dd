// Compares an estimate with its reference, by the metrics and by a recipe's loss, piece by piece.
#pragma once

#include "data/audio/track.h"
#include "losses/waveform/piecewise_loss.h"
#include "metrics/audio_scorer.h"

namespace tutti::evaluate {

metrics::ReferencePeaks peaks_of(const data::Track& reference);

/// A loss for each example of a recording, whose channels lie side by side.
class ExampleLosses {
 public:
  /// Each example has `together` channels. The gradient is that of the mean over them.
  ExampleLosses(const losses::LossSet& losses, const data::Track& reference, Index together,
                Evaluator& evaluator);

  void add(const data::Channels& estimate, const data::Channels& reference);
  /// For each example, once all has been added.
  std::vector<Metrics> values() const;
  /// A second pass. Gives as much of d loss / d estimate as is ready.
  data::Channels differentiate(const data::Channels& estimate, const data::Channels& reference);

 private:
  data::Samples example(const data::Channels& all, std::size_t number) const;

  const losses::LossSet& losses_;
  Index together_;
  std::vector<losses::PiecewiseLoss> examples_;
};

/// Gives means over the channels. The two must have the same rate and channels. `advance` hears of
/// the frames that have been scored, and `gradient`, if there is one, gets d loss / d estimate.
Metrics score(const data::Track& reference, const data::Track& estimate,
              const losses::LossSet& losses, Evaluator& evaluator,
              const std::function<void(Index)>& advance, const data::ChannelSink& gradient = {});

}  // namespace tutti::evaluate
