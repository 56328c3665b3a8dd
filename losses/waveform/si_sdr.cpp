#include "losses/waveform/snr.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/split_channels.h"

namespace tutti::losses {

// At its best scale, an estimate's SNR grows with its SI-SDR. So that, at `weight_`, can hold the
// level.
struct SiSdrLoss final : SnrLoss {
  using SnrLoss::SnrLoss;
  std::vector<LossTerm> terms() const override { return {{.phase_blind = true}}; }
  bool moves_silence() const override { return weight_ > 0; }
  std::shared_ptr<const Loss> level_anchor() const override {
    return weight_ > 0 ? std::make_shared<SnrLoss>(eps_, weight_) : nullptr;
  }

  PieceValues build_piece(Value x, Value s, Index /*rate*/, const LossPiece& piece) const override {
    x = ops::split_channels(x);
    s = ops::split_channels(s);
    const std::vector sums{ops::example_total(x), ops::example_total(s), ops::example_dot(x, x),
                           ops::example_dot(x, s), ops::example_dot(s, s)};
    const std::vector all = piece.totals_for(sums);
    const auto centred = [&](int ab, int a, int b) {
      return all[ab] - all[a] * all[b] / piece.length;
    };
    const std::array energy{centred(2, 0, 0), centred(3, 0, 1), ops::at_least(centred(4, 1, 1), 0)};
    const Value scale = energy[1] / (energy[2] + eps_);
    const Value target = scale * scale * energy[2];
    return {sums, mean_decibels(energy[0] - 2 * scale * energy[1] + target, target)};
  }
};

std::unique_ptr<Loss> make_si_sdr_loss(const recipe::Table& table) {
  const double eps = read_ratio_eps(table);
  return std::make_unique<SiSdrLoss>(eps, table.number("level_weight", 0.1, recipe::kNotNegative));
}

}  // namespace tutti::losses
