// A loss on waveforms. Its terms follow from a few sums over time, so a signal that is too long for
// one graph can be taken a piece at a time.
#pragma once

#include <span>

#include "losses/loss.h"

namespace tutti::losses {

struct LossPiece {
  /// Of the whole signal.
  Index length;
  /// The samples that this piece answers for.
  Range own;
  /// Where its tensors start. They hold the loss's margin on either side, as far as there is one.
  Index first = 0;
  /// The sums of all pieces, if they are known.
  std::vector<double> totals;

  /// Those if they are known, and otherwise `sums`. The gradient goes to `sums` either way.
  std::vector<Value> totals_for(std::vector<Value> sums) const;
  Value total_for(Value sums) const { return totals_for({sums}).front(); }
};

LossPiece whole_signal(Value waveforms);

struct PieceValues {
  /// Doubles, which add up over the pieces.
  std::vector<Value> sums;
  /// As `Loss::build` gives them, if the piece is the whole or knows the totals.
  Value terms;
};

class WaveformLoss : public Loss {
 public:
  Value build(Value estimate, Value reference, Index sample_rate) const final {
    return build_piece(estimate, reference, sample_rate, whole_signal(estimate)).terms;
  }

  virtual PieceValues build_piece(Value estimate, Value reference, Index sample_rate,
                                  const LossPiece& piece) const = 0;

  /// How many samples it must see beyond each end of a piece.
  virtual Index margin() const { return 0; }
};

}  // namespace tutti::losses
