#include "ops/shape/resize_time.h"

#include <algorithm>

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct ResizeTime {
  static constexpr const char* kName = "resize_time";
  Value x, y;
  /// The widths count all values of one example.
  Index examples, x_width, y_width;

  void forward(Pass& pass) const { resize(pass, pass.read(x), x_width, pass.write(y), y_width); }

  void backward(Pass& pass) const {
    resize(pass, pass.gradient(y), y_width, pass.input_gradient(x), x_width);
  }

  void resize(Pass& pass, const float* from, Index from_width, float* to, Index to_width) const {
    const Index kept = std::min(from_width, to_width);
    pass.run(CopyRows{from, from_width, to, to_width}, {examples, kept});
    pass.run(ZeroRows{to + kept, to_width}, {examples, to_width - kept});
  }
};

Value resized(Value x, Length length) {
  // A formula may give another number for another input, so it needs a value of its own.
  if (length == x.extent(1)) return x;
  const Index examples = x.extent(0);
  const Value y = x.graph().tensor({examples, length.value(), x.extent(2)});
  x.graph().add(ResizeTime{x, y, examples, x.count() / examples, y.count() / examples}, {x}, {y});
  return y;
}

}  // namespace

Value resize_time(Value x, Length length) {
  const Value y = resized(x, length);
  if (length.is_fixed()) return y;
  const auto stream = [=](Streaming& s) {
    return Flow{s.confined(s.flow(x), 0), s.flow(x).delay, s.length(length)};
  };
  const auto onnx = [=](Onnx& o) {
    return o.slice(o.padded(o.of(x), 0, longer(length - x.length(), 0)), 2, 0, length);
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
