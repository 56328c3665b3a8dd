// How a fused ReLU's backward pass learns where the gradient passes. A GPU keeps a bit for each
// value, which spares it a pass over memory. The CPU's compiler cannot vectorise that, so there the
// values themselves are read again.
#pragma once

#include "graph/pass.h"
#include "ops/elementwise/relu_signs_kernels.h"

namespace tutti::ops {

class ReluSigns {
 public:
  /// For a ReLU that gives `y`. The operation must list `output()` among its own.
  explicit ReluSigns(Value y) : y_(y), bits_(y.graph().tensor({ceil_div(y.count(), 16)})) {}

  Value output() const { return bits_; }

  /// Calls f(keeper), with a KeepSigns or a KeepNothing.
  template <class F>
  void forward(Pass& pass, F f) const {
    are_kept(pass) ? f(KeepSigns{pass.write<std::uint8_t>(bits_), y_.extent(-1)})
                   : f(KeepNothing{});
  }

  /// Calls f(test), with a KeptSigns or else with `values()`.
  template <class Values, class F>
  void backward(Pass& pass, Values values, F f) const {
    are_kept(pass) ? f(KeptSigns{pass.read<std::uint8_t>(bits_), y_.extent(-1)}) : f(values());
  }

 private:
  bool are_kept(const Pass& pass) const {
    return pass.traits().gpu_kernels && y_.needs_gradient() && y_.extent(-1) % 4 == 0;
  }

  Value y_;
  Value bits_;
};

}  // namespace tutti::ops
