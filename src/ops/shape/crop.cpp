#include "ops/shape/crop.h"

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

/// Both tensors are taken as matrices, with a row for each place before the axis.
struct Crop {
  static constexpr const char* kName = "crop";
  Value x, y;
  Index rows;
  /// The column of x at which y starts.
  Index offset;

  void forward(Pass& pass) const {
    const float* from = pass.read(x);
    copy(pass, from, x.count() / rows, pass.write(y), y.count() / rows, offset);
  }
  void backward(Pass& pass) const {
    const float* from = pass.gradient(y);
    copy(pass, from, y.count() / rows, pass.input_gradient(x), x.count() / rows, -offset);
  }
  void copy(Pass& pass, const float* from, Index from_width, float* to, Index to_width,
            Index shift) const {
    const Index first = std::clamp<Index>(-shift, 0, to_width);
    const Index end = std::clamp<Index>(from_width - shift, first, to_width);
    pass.run(ZeroRows{to, to_width}, {rows, first});
    pass.run(CopyRows{from + std::max<Index>(shift, 0), from_width, to + first, to_width},
             {rows, end - first});
    pass.run(ZeroRows{to + end, to_width}, {rows, to_width - end});
  }
};

Value add_crop(Value x, Index axis, Range places) {
  Shape shape = x.shape();
  const Index rows = element_count({shape.begin(), shape.begin() + axis});
  const Index step = x.count() / rows / std::exchange(shape[axis], places.count);
  const Value y = x.graph().tensor(shape);
  x.graph().add(Crop{x, y, rows, places.first * step}, {x}, {y});
  return y;
}

Value resized(Value x, Length length) {
  // A formula may give another number for another input, so it needs a value of its own.
  return length == x.extent(1) ? x : add_crop(x, 1, {0, length.value()});
}

Flow crop_flow(Streaming& s, const Flow& x, Index front, Index back) {
  const Flow y{std::min(front, back) < 0 ? s.confined(x, 0) : x.block, x.delay + front,
               x.length - (front + back)};
  // Frames that would be cut if the input ended here must wait, and none can come before its time.
  return s.delayed(y, std::max({Index{0}, back, -y.delay}));
}

}  // namespace

Value crop(Value x, Index axis, Index front, Index back) {
  axis = x.axis(axis);
  if (front == 0 && back == 0) return x;
  const Index extent = x.shape()[axis];
  if (std::max<Index>(front, 0) + std::max<Index>(back, 0) >= extent) {
    throw InputError("a slice leaves nothing of the {} places along axis {} of {}", extent, axis,
                     to_text(x.shape()));
  }
  const Value y = add_crop(x, axis, {front, extent - front - back});
  const auto again = [=](const Values& in) { return crop(in[0], axis, front, back); };
  const auto onnx = [=](Onnx& o) {
    const Index along = Onnx::axis(axis, x.rank());
    Onnx::Name cut = o.slice(o.of(x), along, std::max<Index>(front, 0), -std::max<Index>(back, 0));
    if (std::min(front, back) >= 0) return cut;
    return o.padded(cut, std::max<Index>(-front, 0), std::max<Index>(-back, 0), x.rank(), along);
  };
  if (axis != 1) return framewise(y, {x}, again, onnx);
  return described(
      y, {{x}, [=](Streaming& s) { return crop_flow(s, s.flow(x), front, back); }, onnx, again});
}

Value resize_time(Value x, Length length) {
  const Value y = resized(x, length);
  if (length.is_fixed()) return y;
  const auto stream = [=](Streaming& s) {
    return Flow{s.confined(s.flow(x), 0), s.flow(x).delay, s.length(length)};
  };
  const auto onnx = [=](Onnx& o) {
    return o.slice(o.padded(o.of(x), 0, longer(length - x.length(), 0), x.rank()), 2, 0, length);
  };
  return described(y, {{x}, stream, onnx});
}

Value cut_time(Value x, Length length) {
  const Value y = resized(x, length);
  if (length.is_fixed()) return y;
  const auto stream = [=](Streaming& s) {
    return Flow{s.flow(x).block, s.flow(x).delay, s.length(length)};
  };
  return described(y, {{x}, stream, [=](Onnx& o) { return o.slice(o.of(x), 2, 0, length); }});
}

}  // namespace tutti::ops
