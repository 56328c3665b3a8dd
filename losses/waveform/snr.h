// Minus the ratio of signal to noise in decibels, and what SI-SDR shares with that.
#pragma once

#include "losses/waveform/waveform_loss.h"
#include "recipe/table.h"

namespace tutti::losses {

class SnrLoss : public WaveformLoss {
 public:
  explicit SnrLoss(double eps, double weight = 1) : eps_(eps), weight_(weight) {}
  std::vector<LossTerm> terms() const override { return {{"", weight_}}; }
  PieceValues build_piece(Value estimate, Value reference, Index sample_rate,
                          const LossPiece& piece) const override;

 protected:
  /// The mean over all signals of the ratio of two energies, in decibels. Rounding can leave one
  /// just below zero.
  Value mean_decibels(Value above, Value below) const;

  double eps_;
  double weight_;
};

inline double read_ratio_eps(const recipe::Table& table) {
  return table.number("eps", 1e-8, {1e-20, 1});
}

std::unique_ptr<Loss> make_snr_loss(const recipe::Table& table);
std::unique_ptr<Loss> make_si_sdr_loss(const recipe::Table& table);

}  // namespace tutti::losses
