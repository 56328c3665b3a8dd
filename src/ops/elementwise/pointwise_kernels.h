// Functions of one value. Each finds its gradient from its output, so its input need not be kept,
// unless it says `kFromInput`.
#pragma once

#include "device/cell.h"

namespace tutti::ops {

struct Rectifier {
  static constexpr const char* kName = "relu";
  TUTTI_KERNEL float value(float x) const { return maths::at_least(x, 0.0F); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return y <= 0 ? 0.0F : dy; }
};

struct LeakyRectifier {
  static constexpr const char* kName = "leaky_relu";
  float slope;
  TUTTI_KERNEL float value(float x) const { return x > 0 ? x : slope * x; }
  TUTTI_KERNEL float gradient(float y, float dy) const { return y > 0 ? dy : slope * dy; }
};

struct Sigmoid {
  static constexpr const char* kName = "sigmoid";
  TUTTI_KERNEL float value(float x) const { return maths::sigmoid(x); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return dy * y * (1.0F - y); }
};

struct Tanh {
  static constexpr const char* kName = "tanh";
  TUTTI_KERNEL float value(float x) const { return maths::tanh(x); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return dy * (1.0F - y * y); }
};

template <class Function>
struct PointwiseForward {
  Function function;
  const float* x;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, lanewise([&](float each) { return function.value(each); }, at.load(x)));
  }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Rectifier>);
TUTTI_SHARE_KERNEL(PointwiseForward<LeakyRectifier>);
TUTTI_SHARE_KERNEL(PointwiseForward<Sigmoid>);
TUTTI_SHARE_KERNEL(PointwiseForward<Tanh>);

template <class Function>
struct PointwiseBackward {
  Function function;
  const float* y;
  const float* dy;
  float* dx;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto gradient = [&](float out, float d) { return function.gradient(out, d); };
    at.store(dx, lanewise(gradient, at.load(y), at.load(dy)));
  }
};
TUTTI_SHARE_KERNEL(PointwiseBackward<Rectifier>);
TUTTI_SHARE_KERNEL(PointwiseBackward<LeakyRectifier>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Sigmoid>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Tanh>);

struct RectifySum {
  const float* a;
  const float* b;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, floored(at.load(a) + at.load(b), 0));
  }
};
TUTTI_SHARE_KERNEL(RectifySum);

}  // namespace tutti::ops
