#include "losses/waveform/snr.h"

#include <numbers>

#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/split_channels.h"

namespace tutti::losses {

Value SnrLoss::mean_decibels(Value above, Value below) const {
  const Value floored = ops::at_least(above, 0) + eps_;
  return ops::batch_mean(10 / std::numbers::ln10 *
                         ops::log(floored / (ops::at_least(below, 0) + eps_)));
}

PieceValues SnrLoss::build_piece(Value estimate, Value reference, Index /*sample_rate*/,
                                 const LossPiece& piece) const {
  const Value noise = ops::split_channels(estimate - reference);
  const Value s = ops::split_channels(reference);
  const std::vector sums{ops::example_dot(noise, noise), ops::example_dot(s, s)};
  const std::vector totals = piece.totals_for(sums);
  return {sums, mean_decibels(totals[0], totals[1])};
}

std::unique_ptr<Loss> make_snr_loss(const recipe::Table& table) {
  return std::make_unique<SnrLoss>(read_ratio_eps(table));
}

}  // namespace tutti::losses
