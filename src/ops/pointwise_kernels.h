// Functions of one value. Each finds its gradient from its output, so its input need not be kept.
#pragma once

#include "device/maths.h"

namespace tutti {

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
  TUTTI_KERNEL void operator()(Index i) const { y[i] = function.value(x[i]); }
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
  TUTTI_KERNEL void operator()(Index i) const { dx[i] = function.gradient(y[i], dy[i]); }
};
TUTTI_SHARE_KERNEL(PointwiseBackward<Rectifier>);
TUTTI_SHARE_KERNEL(PointwiseBackward<LeakyRectifier>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Sigmoid>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Tanh>);

struct RectifySum {
  const float* a;
  const float* b;
  float* y;
  TUTTI_KERNEL void operator()(Index i) const { y[i] = Rectifier{}.value(a[i] + b[i]); }
};
TUTTI_SHARE_KERNEL(RectifySum);

}  // namespace tutti
