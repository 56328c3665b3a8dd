#include "ops/sequence/along_axis.h"

#include "core/error.h"
#include "ops/shape/reshape.h"

namespace tutti::ops {

Index sequence_axis(Value x, Index axis, const char* operation) {
  const Index number = x.axis(axis);
  if (number > 0 && number + 1 < x.rank()) return number;
  throw InputError("{} needs an axis between the examples and the channels, but gets axis {} of {}",
                   operation, number, to_text(x.shape()));
}

Value as_sequences(Value x, Index axis) {
  return x.rank() == 3 ? x : view(move_axis(x, axis, -2), {-1, x.shape()[axis], x.extent(-1)});
}

Value from_sequences(Value y, Value like, Index axis) {
  if (like.rank() == 3) return y;
  Shape shape = like.shape();
  shape.erase(shape.begin() + axis);
  shape.back() = y.extent(1);
  shape.push_back(y.extent(2));
  return move_axis(view(y, shape), -2, axis);
}

OnnxSequences::OnnxSequences(Onnx& o, const Onnx::Name& name, Value like, Index axis)
    : o_(o), order_{Onnx::axis(axis, like.rank())} {
  for (Index i = 0; i < like.rank(); ++i) {
    if (i != axis) order_.push_back(Onnx::axis(i, like.rank()));
  }
  turned_ = o.transposed(name, order_);
  steps_first_ = like.rank() == 3
                     ? turned_
                     : o.node("Reshape", {turned_, o.integers({0, -1, like.extent(-1)})});
}

Onnx::Name OnnxSequences::restored(const Onnx::Name& result) const {
  std::vector<Index> back(order_.size());
  for (Index i = 0; i < std::ssize(order_); ++i) back[order_[i]] = i;
  if (order_.size() == 3) return o_.transposed(result, back);
  const Onnx::Name shape =
      o_.node("Concat", {o_.slice(o_.node("Shape", {turned_}), 0, 0, -1), o_.integers({-1})},
              {{"axis", 0}});
  return o_.transposed(o_.node("Reshape", {result, shape}), back);
}

}  // namespace tutti::ops
