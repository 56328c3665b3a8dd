#include "ops/add.h"

#include "graph/gradient_kernels.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/pointwise.h"
#include "ops/streaming.h"

namespace tutti {
namespace {

struct Add {
  static constexpr const char* kName = "add";
  Value a, b, sum;

  void forward(Pass& pass) const {
    pass.run(AddArrays<float>{pass.read(a), pass.read(b), pass.write(sum)}, sum.count());
  }

  void backward(Pass& pass) const {
    pass.hand_gradient(sum, a);
    pass.hand_gradient(sum, b);
  }
};

// Its sum is never written, and so has no memory. It lets both terms share one gradient.
struct UnwrittenAdd : Add {
  void forward(Pass& /*pass*/) const {}
};

struct AddRelu : Pointwise<Rectifier> {
  static constexpr const char* kName = "add_relu";
  Value a, b;

  void forward(Pass& pass) const {
    pass.run(RectifySum{pass.read(a), pass.read(b), pass.write(y)}, y.count());
  }
};

}  // namespace

Value add(Value a, Value b) {
  expect_shapes(a.shape() == b.shape(), Add::kName, {a, b});
  const Value sum = a.graph().tensor(a.shape());
  a.graph().add(Add{a, b, sum}, {a, b}, {sum});
  return framewise(
      sum, {a, b}, [](const Values& in) { return add(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Add", {o.of(a), o.of(b)});
      });
}

std::optional<Value> fuse_relu_with_add(Value sum) {
  Graph& graph = sum.graph();
  const auto* added = graph.producer<Add>(sum);
  if (added == nullptr) return std::nullopt;
  const Value unwritten = graph.tensor(sum.shape());
  graph.add(UnwrittenAdd{{added->a, added->b, unwritten}}, {added->a, added->b}, {unwritten});
  const Value y = graph.tensor(sum.shape());
  graph.add(AddRelu{{{}, unwritten, y}, added->a, added->b}, {unwritten, added->a, added->b}, {y});
  return y;
}

}  // namespace tutti
