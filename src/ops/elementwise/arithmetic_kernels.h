// Functions of two values, either of which may be broadcast.
#pragma once

#include "device/maths.h"
#include "ops/shape/strided_kernels.h"

namespace tutti::ops {

// A sum or a difference has a `kSign`, and passes its gradient on as it is. The others give
// `gradient` for each side, and say in `kNeedsOwn` whether that reads the side's own value as well
// as the other's.
struct Addition {
  static constexpr const char* kName = "add";
  static constexpr float kSign = 1;
  TUTTI_KERNEL static float value(float a, float b) { return a + b; }
};

struct Subtraction {
  static constexpr const char* kName = "subtract";
  static constexpr float kSign = -1;
  TUTTI_KERNEL static float value(float a, float b) { return a - b; }
};

struct Multiplication {
  static constexpr const char* kName = "multiply";
  static constexpr bool kNeedsOwn = false;
  TUTTI_KERNEL static float value(float a, float b) { return a * b; }
  template <int kSide>
  TUTTI_KERNEL static float gradient(float /*own*/, float other, float dy) {
    return dy * other;
  }
};

struct Division {
  static constexpr const char* kName = "divide";
  static constexpr bool kNeedsOwn = true;
  TUTTI_KERNEL static float value(float a, float b) { return a / b; }
  template <int kSide>
  TUTTI_KERNEL static float gradient(float own, float other, float dy) {
    return kSide == 0 ? dy / other : -dy * (other / own) / own;
  }
};

/// The origin has no gradient.
struct Angle {
  static constexpr const char* kName = "atan2";
  static constexpr bool kNeedsOwn = true;
  TUTTI_KERNEL static float value(float y, float x) { return maths::atan2(y, x); }
  template <int kSide>
  TUTTI_KERNEL static float gradient(float own, float other, float dy) {
    const float power = own * own + other * other;
    return dy * (kSide == 0 ? other : -other) / (power == 0 ? 1.0F : power);
  }
};

struct ParametricRectifier {
  static constexpr const char* kName = "prelu";
  static constexpr bool kNeedsOwn = true;
  TUTTI_KERNEL static float value(float x, float slope) { return x > 0 ? x : slope * x; }
  template <int kSide>
  TUTTI_KERNEL static float gradient(float own, float other, float dy) {
    if (kSide == 0) return own > 0 ? dy : other * dy;
    return other > 0 ? 0.0F : other * dy;
  }
};

template <class Function>
struct BinaryForward {
  StridedOperand a;
  StridedOperand b;
  float* y;
  Index columns;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, columns,
             lanewise([](float left, float right) { return Function::value(left, right); }, a(at),
                      b(at)));
  }
};
TUTTI_SHARE_KERNEL(BinaryForward<Addition>);
TUTTI_SHARE_KERNEL(BinaryForward<Subtraction>);
TUTTI_SHARE_KERNEL(BinaryForward<Multiplication>);
TUTTI_SHARE_KERNEL(BinaryForward<Division>);
TUTTI_SHARE_KERNEL(BinaryForward<Angle>);
TUTTI_SHARE_KERNEL(BinaryForward<ParametricRectifier>);

/// One side's gradient in the shape of the result, which has yet to be summed where that side was
/// broadcast.
template <class Function, int kSide>
struct BinaryBackward {
  StridedOperand own;
  StridedOperand other;
  const float* dy;
  float* gradient;
  Index columns;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto slope = [](float mine, float theirs, float d) {
      return Function::template gradient<kSide>(mine, theirs, d);
    };
    const ValueAt<decltype(at)> unused = 0.0F;
    at.store(
        gradient, columns,
        lanewise(slope, Function::kNeedsOwn ? own(at) : unused, other(at), at.load(dy, columns)));
  }
};
TUTTI_SHARE_KERNEL(BinaryBackward<Multiplication, 0>);
TUTTI_SHARE_KERNEL(BinaryBackward<Multiplication, 1>);
TUTTI_SHARE_KERNEL(BinaryBackward<Division, 0>);
TUTTI_SHARE_KERNEL(BinaryBackward<Division, 1>);
TUTTI_SHARE_KERNEL(BinaryBackward<Angle, 0>);
TUTTI_SHARE_KERNEL(BinaryBackward<Angle, 1>);
TUTTI_SHARE_KERNEL(BinaryBackward<ParametricRectifier, 0>);
TUTTI_SHARE_KERNEL(BinaryBackward<ParametricRectifier, 1>);

}  // namespace tutti::ops
