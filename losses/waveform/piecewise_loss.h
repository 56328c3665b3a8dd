// The losses of one example of any length, and their gradient, in bounded memory. Both equal what
// one graph for the whole would give: exactly if it is one piece, and otherwise to rounding.
#pragma once

#include "graph/evaluator.h"
#include "losses/loss_set.h"
#include "losses/waveform/waveform_loss.h"

namespace tutti::losses {

struct PiecewiseOptions {
  Index length;
  Index channels;
  Index sample_rate;
  /// The most frames of a piece. It must be at least twice any loss's hop.
  Index piece;
  /// Of the gradient.
  double scale = 1;
};

/// Signals are [time, channels], and may be handed over in runs of any length.
class PiecewiseLoss {
 public:
  PiecewiseLoss(const LossSet& losses, const PiecewiseOptions& options, Evaluator& evaluator);

  void add(std::span<const float> estimate, std::span<const float> reference);
  /// Unweighted, once all has been added.
  const std::vector<double>& terms() const { return terms_; }

  /// A second pass over the same signals. Gives as much of d loss / d estimate as is ready, and
  /// with the last of them all the rest.
  std::vector<float> differentiate(std::span<const float> estimate,
                                   std::span<const float> reference);

 private:
  enum class Goal { Sums, Terms, Gradient };

  Range own() const { return Range{0, options_.length}.piece(next_, pieces_); }
  Range around(Index margin) const;
  void hold(std::span<const float> estimate, std::span<const float> reference);
  bool holds_piece() const;
  void run(Goal goal);
  /// Drops what no later piece needs, and returns how many values that was.
  Index advance();

  const LossSet& losses_;
  PiecewiseOptions options_;
  Evaluator& evaluator_;
  std::vector<const WaveformLoss*> each_;
  Index margin_ = 0;
  Index pieces_;

  Index next_ = 0;
  /// The frame at which the three below start.
  Index first_ = 0;
  std::vector<float> estimate_;
  std::vector<float> reference_;
  std::vector<float> gradient_;
  /// For each loss.
  std::vector<std::vector<double>> totals_;
  std::vector<double> terms_;
};

}  // namespace tutti::losses
