#include "losses/classification/bce.h"

#include <fmt/format.h>

#include "losses/classification/bce_kernels.h"
#include "losses/classification/place_terms.h"
#include "ops/reduce/batch_mean.h"

namespace tutti::losses {
namespace {

struct BceRule {
  static constexpr const char* kName = "bce";
  using Forward = BceForward;
  using Backward = BceBackward;
  Value logits, targets, pos_weights;

  BcePlaces make(Pass& pass) const {
    return {pass.read(logits), pass.read(targets), pass.read(pos_weights), pos_weights.count()};
  }
};

class Bce final : public Loss {
 public:
  explicit Bce(const recipe::Table& table)
      : table_(table), pos_weights_(table.numbers("pos_weight", {1}, {0, 1e9})) {}

  std::vector<LossTerm> terms() const override { return {{}}; }

  Value build(Value logits, Value targets, Index /*sample_rate*/) const override {
    const Index k = logits.extent(-1);
    std::vector<float> weights(pos_weights_.begin(), pos_weights_.end());
    if (weights.size() == 1) weights.resize(k, weights.front());
    if (std::ssize(weights) != k) {
      table_.fail("pos_weight",
                  fmt::format("has {} values; give one, or one for each of the {} logits",
                              weights.size(), k));
    }
    const BceRule rule{logits, targets, logits.graph().constant(weights)};
    return ops::mean_ratio(
        ops::batch_mean(sum_place_terms(rule, {logits, targets, rule.pos_weights}, 2)));
  }

 private:
  recipe::Table table_;
  std::vector<double> pos_weights_;
};

}  // namespace

std::unique_ptr<Loss> make_bce_loss(const recipe::Table& table) {
  return std::make_unique<Bce>(table);
}

}  // namespace tutti::losses
