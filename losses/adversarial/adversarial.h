// A recipe's [loss.adversarial]: discriminators, and what each side of the game minimises.
#pragma once

#include <span>

#include "core/metrics.h"
#include "losses/adversarial/discriminators.h"
#include "recipe/table.h"

namespace tutti::losses {

class Adversarial {
 public:
  struct Term {
    const char* name;
    /// The phase that minimises it, or -1 if it is only shown.
    int phase;
    double weight;
  };

  /// It leaves `optimizer` and `schedule` to whoever trains.
  Adversarial(std::string name, const recipe::Table& table, double weight);

  const std::string& name() const { return name_; }
  /// The first step in which it counts.
  Index after() const { return after_; }
  Index shortest_signal() const;
  const std::vector<Term>& terms() const { return terms_; }

  /// Begins the graph's second phase. Gives doubles [1, 1] for each term.
  std::vector<Value> build(Value estimate, Value reference) const;
  ParameterLayout parameters() const;

 private:
  /// Of each discriminator.
  std::vector<Features> judge(const nn::Builder& net, Value waveforms) const;
  /// For each example: the mean penalty on scores, for those that should seem real or generated.
  Value penalty(Value scores, bool real) const;

  std::string name_;
  bool hinge_;
  Index after_;
  std::vector<Index> periods_;
  std::vector<Index> period_channels_;
  std::vector<SpectrogramDiscriminatorOptions> spectrograms_;
  std::vector<Term> terms_;
};

}  // namespace tutti::losses
