#include "ops/deviation.h"

#include "graph/pass.h"
#include "ops/deviation_kernels.h"

namespace tutti {
namespace {

struct Deviation {
  static constexpr const char* kName = "deviation";
  Value x, y, means;

  Downmix downmix(Pass& pass) const { return {pass.read(x), x.extent(1), x.extent(2)}; }

  void forward(Pass& pass) const {
    pass.run(DeviationForward{downmix(pass), pass.write(means), pass.write(y)}, x.extent(0));
  }

  void backward(Pass& pass) const {
    pass.run(DeviationBackward{downmix(pass), pass.read(means), pass.read(y), pass.gradient(y),
                               pass.input_gradient(x)},
             {x.extent(0), x.extent(1)});
  }
};

}  // namespace

Value deviation(Value x) {
  const Value y = x.graph().tensor({x.extent(0)});
  const Value means = x.graph().tensor({x.extent(0)});
  x.graph().add(Deviation{x, y, means}, {x}, {y, means});
  return y;
}

}  // namespace tutti
