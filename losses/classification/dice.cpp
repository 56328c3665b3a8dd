#include "losses/classification/dice.h"

#include <algorithm>

#include "losses/classification/dice_kernels.h"
#include "losses/classification/place_terms.h"
#include "ops/reduce/batch_mean.h"

namespace tutti::losses {
namespace {

struct DiceRule {
  static constexpr const char* kName = "dice";
  using Forward = DiceForward;
  using Backward = DiceBackward;
  Value logits, targets;

  DicePlaces make(Pass& pass) const {
    return {pass.read(logits), pass.read(targets), logits.extent(-1)};
  }
};

class Dice final : public Loss {
 public:
  explicit Dice(const recipe::Table& table)
      : smooth_(table.number("smooth", 1, recipe::kNotNegative)) {}

  std::vector<LossTerm> terms() const override { return {{}}; }

  Value build(Value logits, Value targets, Index /*sample_rate*/) const override {
    const Index foreground = std::max<Index>(1, logits.extent(-1) - 1);
    const Value sums =
        sum_place_terms(DiceRule{logits, targets}, {logits, targets}, 2 * foreground);
    return ops::mean_ratio(ops::batch_total(sums), {.smooth = smooth_, .complement = true});
  }

 private:
  double smooth_;
};

}  // namespace

std::unique_ptr<Loss> make_dice_loss(const recipe::Table& table) {
  return std::make_unique<Dice>(table);
}

}  // namespace tutti::losses
