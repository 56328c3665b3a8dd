// What convolution, pooling and resizing share. Each takes images [examples, height, width,
// channels] or sequences [examples, time, channels], which count as images one row high.
// [examples, time, frequency, channels] is an image whose height is time.
#pragma once

#include "device/problems.h"
#include "graph/graph.h"
#include "graph/onnx_graph.h"

namespace tutti::ops {

/// One number stands for both. A sequence ignores the height.
struct Sizes {
  Index height;
  Index width;

  constexpr Sizes(Index both) : Sizes(both, both) {}  // NOLINT(google-explicit-constructor)
  constexpr Sizes(Index down, Index across) : height(down), width(across) {}
  bool operator==(const Sizes&) const = default;
};

/// One number stands for all sides, and two are those before and after, on both axes.
struct Padding {
  Sizes before;
  Sizes after;

  constexpr Padding(Index all) : Padding(all, all) {}  // NOLINT(google-explicit-constructor)
  constexpr Padding(Sizes first, Sizes last) : before(first), after(last) {}
};

/// These two keep the size at stride 1. As in PyTorch, an odd one out goes after.
Padding same_padding(Sizes kernel, Sizes dilation = 1);
Padding causal_padding(Sizes kernel, Sizes dilation = 1);

/// What is left to an operation once a stream has padded its time.
Padding without_time(const Padding& padding, Value x);

/// Throws unless `x` holds images or sequences.
Sizes sizes_of(Value x, const char* operation);

/// Of the same rank and examples as `x`.
Shape shape_like(Value x, Sizes sizes, Index channels);

struct Window {
  Sizes kernel;
  Sizes stride;
  Padding padding;
  Sizes dilation = 1;
};

struct Axes {
  Axis down;
  Axis across;

  Sizes windows() const { return {down.windows(), across.windows()}; }
  /// The second axis of `x`, along which a stream comes.
  const Axis& time(Value x) const { return x.rank() == 4 ? down : across; }
};

/// Throws if a number in `window` is out of range.
Axes axes_of(Value x, const Window& window, const char* operation);

/// ONNX's list of one `number` of each axis that `x` has.
Shape per_axis(Value x, const Axes& axes, Index Axis::*number);
/// The kernel, strides and padding.
OnnxGraph::Attributes window_attributes(Value x, const Axes& axes);

/// Throws unless there is room for a window along both axes.
void expect_room(const Axes& axes, Value x, const char* operation);

}  // namespace tutti::ops
