#include "losses/waveform/signal_ratio.h"

#include "graph/pass.h"
#include "losses/waveform/signal_ratio_kernels.h"
#include "losses/waveform/waveform_loss.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/partial_sums_kernels.h"
#include "ops/shape/split_channels.h"

namespace tutti::losses {
namespace {

struct SignalRatios {
  static constexpr const char* kName = "signal_ratios";
  Value estimate, reference, losses, sums;
  SignalRatioRule rule;
  /// Empty, unless they are to stand in for the sums.
  std::vector<double> known;

  Index time() const { return estimate.extent(1); }
  Index signals() const { return estimate.extent(0); }
  Index pieces() const { return ceil_div(time(), SumSignalMoments::kPiece); }

  void forward(Pass& pass) const {
    auto* partials = pass.scratch<double>(signals() * pieces() * kSignalMoments);
    auto* totals = pass.write<double>(sums);
    pass.run(
        SumSignalMoments{pass.read(estimate), pass.read(reference), partials, time(), pieces()},
        signals() * pieces());
    pass.run(ops::AddPartialSums{partials, totals, pieces(), kSignalMoments, kSignalMoments, 1},
             signals() * kSignalMoments);
    store_doubles(pass, known, totals);
    pass.run(SignalRatioForward{totals, pass.write<double>(losses), rule}, signals());
  }

  void backward(Pass& pass) const {
    pass.run(SignalRatioBackward{pass.read(estimate), pass.read(reference), pass.read<double>(sums),
                                 pass.gradient<double>(losses), pass.input_gradient(estimate),
                                 time(), pieces(), rule},
             signals() * pieces());
  }
};

class SignalRatioLoss final : public WaveformLoss {
 public:
  SignalRatioLoss(double eps, bool scale_invariant, double weight = 1, double level_weight = 0)
      : eps_(eps),
        scale_invariant_(scale_invariant),
        weight_(weight),
        level_weight_(level_weight) {}

  std::vector<LossTerm> terms() const override { return {{"", weight_, scale_invariant_}}; }
  bool moves_silence() const override { return !scale_invariant_ || level_weight_ > 0; }

  // At its best scale, an estimate's SNR grows with its SI-SDR, so the two do not pull apart.
  std::shared_ptr<const Loss> level_anchor() const override {
    return level_weight_ > 0 ? std::make_shared<SignalRatioLoss>(eps_, false, level_weight_)
                             : nullptr;
  }

  PieceValues build_piece(Value estimate, Value reference, Index /*sample_rate*/,
                          const LossPiece& piece) const override {
    Graph& graph = estimate.graph();
    const Index signals = estimate.extent(0) * estimate.extent(2);
    const SignalRatios op{.estimate = ops::split_channels(estimate),
                          .reference = ops::split_channels(reference),
                          .losses = graph.tensor({signals, 1}, Type::Double),
                          .sums = graph.tensor({signals, kSignalMoments}, Type::Double),
                          .rule = {piece.length, eps_, scale_invariant_},
                          .known = piece.totals};
    graph.add(op, {op.estimate, op.reference}, {op.losses, op.sums});
    return {op.sums, ops::batch_mean(op.losses)};
  }

 private:
  double eps_;
  bool scale_invariant_;
  double weight_;
  double level_weight_;
};

double read_eps(const recipe::Table& table) { return table.number("eps", 1e-8, {1e-20, 1}); }

}  // namespace

std::unique_ptr<Loss> make_si_sdr_loss(const recipe::Table& table) {
  const double eps = read_eps(table);
  return std::make_unique<SignalRatioLoss>(eps, true, 1,
                                           table.number("level_weight", 0.1, recipe::kNotNegative));
}

std::unique_ptr<Loss> make_snr_loss(const recipe::Table& table) {
  return std::make_unique<SignalRatioLoss>(read_eps(table), false);
}

}  // namespace tutti::losses
