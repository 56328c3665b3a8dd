#include "ops/elementwise/add.h"

#include "graph/gradient_kernels.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/pointwise.h"
#include "ops/norm/batch_norm.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Add {
  static constexpr const char* kName = "add";
  Value a, b, sum;

  void forward(Pass& pass) const {
    pass.run(AddFloats{pass.read(a), pass.read(b), pass.write(sum)}, sum.count());
  }

  void backward(Pass& pass) const {
    pass.hand_gradient(sum, a);
    pass.hand_gradient(sum, b);
  }
};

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

template <class T>
Value sum_by(Value a, Value b) {
  const Value sum = a.graph().tensor(a.shape());
  a.graph().add(T{Add{a, b, sum}}, {a, b}, {sum});
  return sum;
}

}  // namespace

Value add(Value a, Value b) {
  if (a.shape() != b.shape() || a.type() == Type::Double) return broadcast_add(a, b);
  std::optional<Value> sum = fuse_add_with_relu(a, b);
  if (!sum) sum = fuse_add_with_relu(b, a);
  return framewise(
      sum ? *sum : sum_by<Add>(a, b), {a, b}, [](const Values& in) { return add(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Add", {o.of(a), o.of(b)});
      });
}

Value unwritten_sum(Value a, Value b) { return sum_by<UnwrittenAdd>(a, b); }

std::optional<Value> fuse_relu_with_add(Value sum) {
  Graph& graph = sum.graph();
  const auto* added = graph.producer<Add>(sum);
  if (added == nullptr) return std::nullopt;
  const auto [a, b, unused] = *added;
  if (const auto fused = fuse_add_relu_with_batch_norm(a, b)) return fused;
  if (const auto fused = fuse_add_relu_with_batch_norm(b, a)) return fused;
  const Value unwritten = unwritten_sum(a, b);
  const Value y = graph.tensor(sum.shape());
  graph.add(AddRelu{{{}, unwritten, y}, a, b}, {unwritten, a, b}, {y});
  return y;
}

}  // namespace tutti::ops
