// The losses of a recipe, and their weighted sum.
#pragma once

#include <memory>
#include <span>

#include "core/metrics.h"
#include "losses/loss.h"
#include "recipe/table.h"

namespace tutti::losses {

class Adversarial;

/// What the losses are given as the estimate.
enum class Estimate { Waveforms, Logits };

class LossSet {
 public:
  /// Reads the recipe's [loss] table.
  explicit LossSet(const recipe::Table& table, Estimate kind = Estimate::Waveforms);

  /// Adds all losses to the graph, and gives their unweighted terms as one kept vector of doubles.
  /// If the estimate needs a gradient, the graph minimises `scale` times their weighted sum.
  /// Without a sample rate, a loss that speaks of frequencies is an InputError.
  Value build(Value estimate, Value reference, double scale = 1, Index sample_rate = 0) const;

  /// The same for training on waveforms. Terms that are blind to the phase weigh `ramp` times as
  /// much, which is one float from 0 to 1. The vector goes on with terms that only steer, and in a
  /// graph of two phases ends with the adversarial ones.
  Value build_for_training(Value estimate, Value reference, double scale, Index sample_rate,
                           std::optional<Value> ramp) const;

  /// Likewise, from what each of `losses()` has built.
  Value combine(const std::vector<Value>& parts, double scale) const;
  const std::vector<std::shared_ptr<const Loss>>& losses() const { return losses_; }

  /// Names the values of that vector, after `loss`, their weighted sum.
  Metrics describe(std::span<const double> values) const;

  /// The same for training's vector.
  Metrics describe_training(std::span<const double> values, int phases) const;

  /// Null without one. It is no part of what `build` gives.
  const Adversarial* adversarial() const { return adversarial_.get(); }

  const std::vector<LossTerm>& terms() const { return terms_; }
  Index term_count() const { return std::ssize(terms_); }
  Index shortest_signal() const;
  bool moves_silence() const { return moves_silence_; }
  bool needs_stereo() const;
  bool has_phase_blind_terms() const;

 private:
  void add(const recipe::Table& table, const std::string& name);

  bool waveforms_;
  std::vector<std::shared_ptr<const Loss>> losses_;
  /// With full names and weights.
  std::vector<LossTerm> terms_;
  /// Each with the weight of its term.
  std::vector<std::pair<std::shared_ptr<const Loss>, double>> anchors_;
  /// Leads while the ramp is low, if no term could.
  std::shared_ptr<const Loss> starter_;
  std::shared_ptr<const Adversarial> adversarial_;
  bool moves_silence_ = false;
};

}  // namespace tutti::losses
