// Optimizers, with PyTorch's rules, names and defaults.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "device/stream.h"
#include "graph/parameters.h"
#include "recipe/table.h"

namespace tutti::optim {

/// All arrays are on the device, with `count` values each.
struct Update {
  float* weights;
  /// The fixed-point sum over all shards. The update leaves it zero for the next step.
  std::int64_t* gradient;
  /// `state_arrays()` arrays, `state_stride` apart, zero at first.
  float* state;
  Index state_stride;
  Index count;
  /// From a unit of `gradient` to the clipped gradient.
  double gradient_scale;
  double lr;
  /// Counts the accepted steps, from 1.
  Index number;
  /// If the arrays are one parameter that the rule takes as a whole: its first extent, and the
  /// memory that the rule asked for.
  Index rows = 0;
  float* scratch = nullptr;
};

class UpdateRule {
 public:
  virtual ~UpdateRule() = default;
  virtual Index state_arrays() const = 0;
  /// An error of this size in a gradient makes no difference to a step.
  virtual double tolerance(double lr) const = 0;
  /// Above 0 if the rule takes this parameter as a whole. Others come in pieces of the flat arrays.
  virtual Index scratch_values(const Parameter& /*parameter*/) const { return 0; }
  virtual void apply(Stream& stream, const Update& update) const = 0;
};

/// A recipe's [optimizer] table.
struct Optimizer {
  explicit Optimizer(const recipe::Table& table);

  /// What a gradient of this norm is multiplied by.
  double clip_factor(double norm) const;

  double lr;
  std::optional<double> clip_norm;
  std::shared_ptr<const UpdateRule> rule;
};

}  // namespace tutti::optim
