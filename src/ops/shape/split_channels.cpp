#include "ops/shape/split_channels.h"

#include "graph/pass.h"
#include "ops/shape/flatten_kernels.h"

namespace tutti::ops {
namespace {

/// Each example of y is a matrix [rows, columns], and that of x its transpose.
struct Interleave {
  static constexpr const char* kName = "interleave";
  Value x, y;
  Index rows, columns;

  void forward(Pass& pass) const {
    pass.run(TransposeExamples{pass.read(x), pass.write(y), rows, columns},
             {y.count() / columns, columns});
  }

  void backward(Pass& pass) const {
    pass.run(TransposeExamples{pass.gradient(y), pass.input_gradient(x), columns, rows},
             {y.count() / rows, rows});
  }
};

}  // namespace

Value split_channels(Value x) {
  const Index channels = x.extent(2);
  if (channels == 1) return x;
  const Value y = x.graph().tensor({x.extent(0) * channels, x.extent(1), 1});
  x.graph().add(Interleave{x, y, channels, x.extent(1)}, {x}, {y});
  return y;
}

Value join_channels(Value x, Index channels) {
  if (channels == 1) return x;
  const Value y = x.graph().tensor({x.extent(0) / channels, x.extent(1), channels});
  x.graph().add(Interleave{x, y, x.extent(1), channels}, {x}, {y});
  return y;
}

}  // namespace tutti::ops
