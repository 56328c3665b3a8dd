#include "optim/adam.h"

#include <cmath>

#include "device/launch.h"
#include "optim/adam_kernels.h"

namespace tutti::optim {
namespace {

class Adam final : public UpdateRule {
 public:
  Adam(const recipe::Table& table, bool decoupled)
      : betas_(table.numbers("betas", {0.9, 0.999}, recipe::kFraction)),
        eps_(table.number("eps", 1e-8, {.low = 1e-30})),
        decay_(table.number("weight_decay", decoupled ? 0.01 : 0, recipe::kNotNegative)),
        decoupled_(decoupled) {
    if (betas_.size() != 2) table.fail("betas", "must be two numbers, such as [0.9, 0.999]");
  }

  Index state_arrays() const override { return 2; }
  double tolerance(double /*lr*/) const override { return eps_ * 0x1p-13; }

  void apply(Stream& stream, const Update& update) const override {
    const auto correction = [&](double beta) { return 1 - std::pow(beta, update.number); };
    launch(stream,
           AdamUpdate{.gradient = {update.gradient, update.gradient_scale},
                      .weights = update.weights,
                      .means = update.state,
                      .squares = update.state + update.state_stride,
                      .coupled_decay = static_cast<float>(decoupled_ ? 0 : decay_),
                      .shrink = static_cast<float>(decoupled_ ? 1 - update.lr * decay_ : 1),
                      .mean_rate = static_cast<float>(1 - betas_[0]),
                      .square_memory = static_cast<float>(betas_[1]),
                      .square_rate = static_cast<float>(1 - betas_[1]),
                      .step_size = static_cast<float>(update.lr / correction(betas_[0])),
                      .mean_correction = static_cast<float>(1 / correction(betas_[0])),
                      .root_correction = static_cast<float>(1 / std::sqrt(correction(betas_[1]))),
                      .eps = static_cast<float>(eps_)},
           update.count);
  }

 private:
  std::vector<double> betas_;
  double eps_;
  double decay_;
  bool decoupled_;
};

}  // namespace

std::unique_ptr<UpdateRule> make_adam(const recipe::Table& table) {
  return std::make_unique<Adam>(table, false);
}

std::unique_ptr<UpdateRule> make_adamw(const recipe::Table& table) {
  return std::make_unique<Adam>(table, true);
}

}  // namespace tutti::optim
