#include "losses/classification/cross_entropy.h"

#include <fmt/format.h>

#include "losses/classification/cross_entropy_kernels.h"
#include "losses/classification/place_terms.h"
#include "ops/reduce/batch_mean.h"

namespace tutti::losses {
namespace {

struct CrossEntropyRule {
  static constexpr const char* kName = "cross_entropy";
  using Forward = CrossEntropyForward;
  using Backward = CrossEntropyBackward;
  Value logits, targets, weights;
  float smoothing, ignored;

  CrossEntropyPlaces make(Pass& pass) const {
    return {pass.read(logits), pass.read(targets), pass.read(weights),
            weights.count(),   smoothing,          ignored};
  }
};

class CrossEntropy final : public Loss {
 public:
  explicit CrossEntropy(const recipe::Table& table)
      : table_(table),
        smoothing_(static_cast<float>(table.number("label_smoothing", 0, {0, 1}))),
        ignored_(table.has("ignore")
                     ? static_cast<float>(table.integer("ignore", recipe::kRequired, {0, 65535}))
                     : -1) {
    if (!table.has("class_weights")) return;
    const std::vector<double> weights = table.numbers("class_weights", {}, {0, 1e9});
    weights_.assign(weights.begin(), weights.end());
  }

  std::vector<LossTerm> terms() const override { return {{}}; }

  Value build(Value logits, Value targets, Index /*sample_rate*/) const override {
    const Index k = logits.extent(-1);
    if (k == 1)
      table_.fail("needs data.classes, such as 2; binary masks take [loss.bce] and [loss.dice]");
    if (!weights_.empty() && std::ssize(weights_) != k) {
      table_.fail("class_weights",
                  fmt::format("has {} values, but there are {} classes", weights_.size(), k));
    }
    const Value weights =
        logits.graph().constant(weights_.empty() ? std::vector(k, 1.0F) : weights_);
    const CrossEntropyRule rule{logits, targets, weights, smoothing_, ignored_};
    return ops::mean_ratio(ops::batch_mean(sum_place_terms(rule, {logits, targets, weights}, 2)));
  }

 private:
  recipe::Table table_;
  float smoothing_;
  float ignored_;
  std::vector<float> weights_;
};

}  // namespace

std::unique_ptr<Loss> make_cross_entropy_loss(const recipe::Table& table) {
  return std::make_unique<CrossEntropy>(table);
}

}  // namespace tutti::losses
