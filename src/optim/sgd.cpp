#include "optim/sgd.h"

#include <algorithm>

#include "device/launch.h"
#include "optim/sgd_kernels.h"

namespace tutti::optim {
namespace {

class Sgd final : public UpdateRule {
 public:
  explicit Sgd(const recipe::Table& table)
      : momentum_(static_cast<float>(table.number("momentum", 0, recipe::kFraction))),
        dampening_(static_cast<float>(table.number("dampening", 0, recipe::kFraction))),
        decay_(static_cast<float>(table.number("weight_decay", 0, recipe::kNotNegative))),
        nesterov_(table.flag("nesterov", false)) {
    table.finish();
    if (nesterov_ && (momentum_ == 0 || dampening_ != 0)) {
      table.fail("nesterov", "needs a momentum, and no dampening");
    }
  }

  Index state_arrays() const override { return 1; }
  double tolerance(double lr) const override { return 0x1p-40 / std::max(lr, 1.0); }

  void apply(Stream& stream, const Update& update) const override {
    const bool dampened = momentum_ > 0 && update.number > 1;
    launch(stream,
           SgdUpdate{.gradient = {update.gradient, update.gradient_scale},
                     .weights = update.weights,
                     .velocities = update.state,
                     .decay = decay_,
                     .momentum = momentum_,
                     .intake = dampened ? 1 - dampening_ : 1,
                     .gradient_share = nesterov_ ? 1.0F : 0.0F,
                     .velocity_share = nesterov_ ? momentum_ : 1,
                     .lr = static_cast<float>(update.lr)},
           update.count);
  }

 private:
  float momentum_;
  float dampening_;
  float decay_;
  bool nesterov_;
};

}  // namespace

std::unique_ptr<UpdateRule> make_sgd(const recipe::Table& table) {
  return std::make_unique<Sgd>(table);
}

}  // namespace tutti::optim
