#include "optim/schedule.h"

#include <cmath>
#include <numbers>

namespace tutti::optim {

void Patience::note(std::optional<double> score, double margin) {
  const bool improved = score && (!best || *score > *best + margin);
  if (improved) best = score;
  waited = improved ? 0 : waited + 1;
}

Schedule::Schedule(const recipe::Table& table, double peak) : peak_(peak) {
  const std::string type =
      table.choice("type", "constant", {"constant", "cosine", "step", "plateau"});
  warmup_steps_ = table.integer("warmup_steps", 0, {0, recipe::kMaxSteps});
  if (type == "cosine") {
    type_ = Type::Cosine;
    min_lr_ = table.number("min_lr", 0, {0, peak});
  } else if (type == "step") {
    type_ = Type::Step;
    gamma_ = table.number("gamma", 0.1, {.low = 0, .high = 1, .exclude_low = true});
    step_size_ = recipe::read_interval(table, "step_size", recipe::kRequired);
  } else if (type == "plateau") {
    type_ = Type::Plateau;
    gamma_ = table.number("factor", 0.1, {0, 1, true, true});
    patience_ = table.integer("patience", 10, {0, recipe::kMaxSteps});
    threshold_ = table.number("threshold", 1e-4, recipe::kFraction);
    min_lr_ = table.number("min_lr", 0, {0, peak});
  }
  table.finish();
}

void Schedule::note(Plateau& plateau, std::optional<double> score) const {
  if (type_ != Type::Plateau) return;
  Patience& patience = plateau.patience;
  patience.note(score, threshold_ * std::abs(patience.best.value_or(0)));
  if (patience.waited <= patience_) return;
  patience.waited = 0;
  ++plateau.cuts;
}

double Schedule::lr(Index step, const RunLength& length, const Plateau& plateau) const {
  const auto ratio = [](Index a, Index b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  double lr = peak_;
  if (type_ == Type::Step) {
    const Index cuts = (step - 1) / step_size_.steps(length.steps_per_epoch);
    lr *= std::pow(gamma_, cuts);
  }
  if (type_ == Type::Plateau) lr = std::max(min_lr_, lr * std::pow(gamma_, plateau.cuts));
  if (step <= warmup_steps_) return lr * ratio(step, warmup_steps_);
  if (type_ != Type::Cosine) return lr;
  const double progress = ratio(step - 1 - warmup_steps_, length.steps - warmup_steps_);
  return min_lr_ + (peak_ - min_lr_) * (1 + std::cos(std::numbers::pi * progress)) / 2;
}

}  // namespace tutti::optim
