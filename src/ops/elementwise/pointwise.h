// Applies a function of pointwise_kernels.h to every value.
#pragma once

#include "graph/pass.h"
#include "ops/elementwise/pointwise_kernels.h"

namespace tutti::ops {

template <class Function>
struct Pointwise {
  static constexpr const char* kName = Function::kName;
  Function function;
  Value x, y;

  void forward(Pass& pass) const {
    pass.run(PointwiseForward<Function>{function, pass.read(x), pass.write(y)}, y.count());
  }

  void backward(Pass& pass) const {
    constexpr bool kFromInput = requires { Function::kFromInput; };
    pass.run(PointwiseBackward<Function>{function, pass.read(kFromInput ? x : y), pass.gradient(y),
                                         pass.input_gradient(x)},
             y.count());
  }
};

template <class Function>
Value pointwise(Function function, Value x) {
  const Value y = x.graph().tensor(x.shape());
  x.graph().add(Pointwise<Function>{function, x, y}, {x}, {y});
  return y;
}

}  // namespace tutti::ops
