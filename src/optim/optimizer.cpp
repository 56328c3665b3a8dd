#include "optim/optimizer.h"

#include "optim/adam.h"
#include "optim/muon.h"
#include "optim/sgd.h"
#include "recipe/factory.h"

namespace tutti::optim {
namespace {

constexpr std::array<recipe::Factory<UpdateRule>, 4> kRules{{
    {"adam", make_adam},
    {"adamw", make_adamw},
    {"muon", make_muon},
    {"sgd", make_sgd},
}};

}  // namespace

Optimizer::Optimizer(const recipe::Table& table)
    : lr(table.number("lr", 1e-3, recipe::kNotNegative)) {
  if (table.has("clip_norm"))
    clip_norm = table.number("clip_norm", recipe::kRequired, recipe::kPositive);
  rule = recipe::make_by_type(kRules, table, "adam");
}

double Optimizer::clip_factor(double norm) const {
  return clip_norm ? std::min(1.0, *clip_norm / (norm + 1e-6)) : 1.0;
}

}  // namespace tutti::optim
