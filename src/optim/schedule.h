// The learning rate as a pure function of the step, and of the plateaus met so far.
#pragma once

#include "recipe/interval.h"

namespace tutti::optim {

struct RunLength {
  Index steps;
  Index steps_per_epoch;
};

/// Counts the validations since a score, of which higher is better, last improved.
struct Patience {
  std::optional<double> best;
  Index waited = 0;

  /// An undefined score is no improvement.
  void note(std::optional<double> score, double margin);
};

struct Plateau {
  Patience patience;
  Index cuts = 0;
};

/// A recipe's [schedule] table.
class Schedule {
 public:
  Schedule(const recipe::Table& table, double peak);

  /// Steps count from 1.
  double lr(Index step, const RunLength& length, const Plateau& plateau = {}) const;
  /// Takes in the score of a validation.
  void note(Plateau& plateau, std::optional<double> score) const;

  Index warmup_steps() const { return warmup_steps_; }
  bool needs_validation() const { return type_ == Type::Plateau; }
  bool depends_on_length() const { return type_ == Type::Cosine; }

 private:
  enum class Type { Constant, Cosine, Step, Plateau };

  double peak_;
  Type type_ = Type::Constant;
  Index warmup_steps_ = 0;
  double min_lr_ = 0;
  recipe::Interval step_size_;
  /// What each cut multiplies by.
  double gamma_ = 1;
  Index patience_ = 0;
  double threshold_ = 0;
};

}  // namespace tutti::optim
