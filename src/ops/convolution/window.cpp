#include "ops/convolution/window.h"

#include <algorithm>

#include "core/error.h"

namespace tutti::ops {

Padding same_padding(Sizes kernel, Sizes dilation) {
  const Sizes total = causal_padding(kernel, dilation).before;
  return {{total.height / 2, total.width / 2},
          {ceil_div(total.height, 2), ceil_div(total.width, 2)}};
}

Padding causal_padding(Sizes kernel, Sizes dilation) {
  return {{(kernel.height - 1) * dilation.height, (kernel.width - 1) * dilation.width}, 0};
}

Padding without_time(const Padding& padding, Value x) {
  return x.rank() == 4 ? Padding({0, padding.before.width}, {0, padding.after.width}) : Padding(0);
}

Sizes sizes_of(Value x, const char* operation) {
  const std::size_t rank = x.shape().size();
  expect_shapes(rank == 3 || rank == 4, operation, {x});
  return {rank == 4 ? x.extent(1) : 1, x.extent(-2)};
}

Shape shape_like(Value x, Sizes sizes, Index channels) {
  if (x.shape().size() == 3) return {x.extent(0), sizes.width, channels};
  return {x.extent(0), sizes.height, sizes.width, channels};
}

Axes axes_of(Value x, const Window& window, const char* operation) {
  const Sizes sizes = sizes_of(x, operation);
  const auto along = [&](Index Sizes::*side) {
    const Axis axis{sizes.*side,           window.kernel.*side,         window.stride.*side,
                    window.dilation.*side, window.padding.before.*side, window.padding.after.*side};
    if (std::min({axis.kernel, axis.stride, axis.dilation}) < 1 ||
        std::min(axis.before, axis.after) < 0) {
      throw InputError(
          "{} needs a kernel, stride and dilation of at least 1, and padding of at least 0",
          operation);
    }
    return axis;
  };
  return {x.shape().size() == 4 ? along(&Sizes::height) : Axis{}, along(&Sizes::width)};
}

Shape per_axis(Value x, const Axes& axes, Index Axis::*number) {
  if (x.shape().size() == 3) return {axes.across.*number};
  return {axes.down.*number, axes.across.*number};
}

OnnxGraph::Attributes window_attributes(Value x, const Axes& axes) {
  Shape pads = per_axis(x, axes, &Axis::before);
  for (const Index after : per_axis(x, axes, &Axis::after)) pads.push_back(after);
  return {{"kernel_shape", per_axis(x, axes, &Axis::kernel)},
          {"strides", per_axis(x, axes, &Axis::stride)},
          {"pads", pads}};
}

void expect_room(const Axes& axes, Value x, const char* operation) {
  for (const Axis& axis : {axes.down, axes.across}) {
    const Index padded = axis.before + axis.length + axis.after;
    if (padded >= axis.span()) continue;
    throw InputError(
        "{} cannot take {}: its window spans {}, but there are only {} with the padding", operation,
        to_text(x.shape()), axis.span(), padded);
  }
}

}  // namespace tutti::ops
