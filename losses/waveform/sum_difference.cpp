#include "losses/waveform/sum_difference.h"

#include "graph/pass.h"
#include "losses/waveform/sum_difference_kernels.h"
#include "ops/shape/split_channels.h"

namespace tutti::losses {
namespace {

struct SumDifference {
  static constexpr const char* kName = "sum_difference";
  Value x, y;

  void forward(Pass& pass) const {
    pass.run(MixSumDifference{pass.read(x), pass.write(y)}, y.count() / 2);
  }

  // The matrix is symmetric, so the gradient is mixed in the same way.
  void backward(Pass& pass) const {
    pass.run(MixSumDifference{pass.gradient(y), pass.input_gradient(x)}, y.count() / 2);
  }
};

}  // namespace

Value sum_difference_signals(Value x) {
  expect_shapes(x.extent(2) == 2, SumDifference::kName, {x});
  const Value y = x.graph().tensor(x.shape());
  x.graph().add(SumDifference{x, y}, {x}, {y});
  return ops::split_channels(y);
}

}  // namespace tutti::losses
