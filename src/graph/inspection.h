// Watches a run step by step for the first value that is not finite. It reads every tensor back to
// the host, so it is for explaining a failure, not for training.
#pragma once

#include <optional>

#include "graph/execution.h"

namespace tutti {

class Inspection final : public StepWatcher {
 public:
  /// A parameter's gradient is also at fault if it reaches `limit`.
  explicit Inspection(float limit) : limit_(limit) {}

  void before(const Execution& execution, Index step) override;
  void after(const Execution& execution, Index step) override;

  /// A step of the plan.
  std::optional<Index> first_fault() const { return first_fault_; }

 private:
  float limit_;
  std::optional<Index> first_fault_;
};

/// "at" the parameter that the node uses, or else "after" the last that went into it. May be empty.
std::string landmark(const Graph& graph, int node);

/// "the forward pass of convolve (at encoder.0.0.weight) gives values that are not finite".
std::string describe_fault(const Plan& plan, Index step, float limit);

}  // namespace tutti
