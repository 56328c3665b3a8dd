#include "losses/waveform/mean_penalty.h"

#include "graph/pass.h"
#include "losses/waveform/mean_penalty_kernels.h"
#include "losses/waveform/waveform_loss.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/partial_sums_kernels.h"

namespace tutti::losses {
namespace {

template <class Penalty>
struct MeanPenalty {
  static constexpr const char* kName = "mean_penalty";
  Value estimate, reference, means;
  /// Of one example: in this piece, and in all of them.
  Index examples, samples, all_samples;
  Penalty penalty;

  void forward(Pass& pass) const {
    const Index pieces = ceil_div(samples, SumPenalties<Penalty>::kPiece);
    auto* partials = pass.scratch<double>(examples * pieces);
    pass.run(SumPenalties<Penalty>{pass.read(estimate), pass.read(reference), partials, samples,
                                   pieces, penalty},
             examples * pieces);
    pass.run(ops::AddPartialSums{.partials = partials,
                                 .means = pass.write<double>(means),
                                 .pieces = pieces,
                                 .k = 1,
                                 .stride = 1,
                                 .scale = 1 / static_cast<double>(all_samples)},
             examples);
  }

  void backward(Pass& pass) const {
    pass.run(PenaltyGradient<Penalty>{pass.read(estimate), pass.read(reference),
                                      pass.gradient<double>(means), pass.input_gradient(estimate),
                                      samples, 1 / static_cast<float>(all_samples), penalty},
             {examples, samples});
  }
};

template <class Penalty>
Value mean_penalties(Value estimate, Value reference, Index all_samples, Penalty penalty) {
  const Index examples = estimate.extent(0);
  const Value means = estimate.graph().tensor({examples, 1}, Type::Double);
  estimate.graph().add(MeanPenalty<Penalty>{estimate, reference, means, examples,
                                            estimate.count() / examples, all_samples, penalty},
                       {estimate, reference}, {means});
  return means;
}

template <class Penalty>
class PenaltyLoss final : public WaveformLoss {
 public:
  explicit PenaltyLoss(Penalty penalty = {}) : penalty_(penalty) {}

  std::vector<LossTerm> terms() const override { return {{}}; }

  PieceValues build_piece(Value estimate, Value reference, Index /*sample_rate*/,
                          const LossPiece& piece) const override {
    const Value means =
        mean_penalties(estimate, reference, piece.length * estimate.extent(2), penalty_);
    return {{means}, ops::batch_mean(piece.total_for(means))};
  }

 private:
  Penalty penalty_;
};

}  // namespace

Value mean_absolute_errors(Value estimate, Value reference) {
  return mean_penalties(estimate, reference, estimate.count() / estimate.extent(0),
                        AbsolutePenalty{});
}

std::unique_ptr<Loss> make_l1_loss(const recipe::Table& /*table*/) {
  return std::make_unique<PenaltyLoss<AbsolutePenalty>>();
}

std::unique_ptr<Loss> make_l2_loss(const recipe::Table& /*table*/) {
  return std::make_unique<PenaltyLoss<SquaredPenalty>>();
}

std::unique_ptr<Loss> make_huber_loss(const recipe::Table& table) {
  const auto delta = static_cast<float>(table.number("delta", 1, {1e-12, 1e12}));
  return std::make_unique<PenaltyLoss<HuberPenalty>>(HuberPenalty{delta});
}

}  // namespace tutti::losses
