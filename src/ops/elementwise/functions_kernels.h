// The functions of functions.h, in the form that pointwise_kernels.h takes.
#pragma once

#include <limits>

#include "ops/elementwise/activation_kernels.h"
#include "ops/elementwise/pointwise_kernels.h"

namespace tutti::ops {

constexpr float kInfinite = std::numeric_limits<float>::infinity();
constexpr float kUndefined = std::numeric_limits<float>::quiet_NaN();

struct Silu {
  static constexpr const char* kName = "silu";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return x * maths::sigmoid(x); }
  TUTTI_KERNEL float gradient(float x, float dy) const {
    const float gate = maths::sigmoid(x);
    return dy * gate * (1.0F + x * (1.0F - gate));
  }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Silu>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Silu>);

struct SiluForward {
  PlusBias input;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, input.stride, lanewise([](float x) { return Silu{}.value(x); }, input(at)));
  }
};
TUTTI_SHARE_KERNEL(SiluForward);

struct SiluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  PlusBias input;
  const float* dy;
  float* dx;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto passed = lanewise([](float x, float d) { return Silu{}.gradient(x, d); }, input(at),
                                 at.load(dy, input.stride));
    at.store(dx, input.stride, passed);
    return std::array{passed};
  }
};
TUTTI_SHARE_KERNEL(SiluBackward);

struct Gelu {
  static constexpr const char* kName = "gelu";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return x * maths::normal_cdf(x); }
  TUTTI_KERNEL float gradient(float x, float dy) const {
    return dy * (maths::normal_cdf(x) + x * 0.398942280F * maths::exp(-0.5F * x * x));
  }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Gelu>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Gelu>);

struct Logarithm {
  static constexpr const char* kName = "log";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const {
    return x > 0 ? maths::log(x) : x == 0 ? -kInfinite : kUndefined;
  }
  TUTTI_KERNEL float gradient(float x, float dy) const { return dy / x; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Logarithm>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Logarithm>);

struct Exponential {
  static constexpr const char* kName = "exp";
  TUTTI_KERNEL float value(float x) const { return maths::exp(x); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return dy * y; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Exponential>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Exponential>);

struct Sine {
  static constexpr const char* kName = "sin";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return maths::sin(x); }
  TUTTI_KERNEL float gradient(float x, float dy) const { return dy * maths::cos(x); }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Sine>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Sine>);

struct Cosine {
  static constexpr const char* kName = "cos";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return maths::cos(x); }
  TUTTI_KERNEL float gradient(float x, float dy) const { return -dy * maths::sin(x); }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Cosine>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Cosine>);

struct Absolute {
  static constexpr const char* kName = "abs";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return fabsf(x); }
  TUTTI_KERNEL float gradient(float x, float dy) const { return dy * maths::sign(x); }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Absolute>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Absolute>);

struct Square {
  static constexpr const char* kName = "square";
  static constexpr bool kFromInput = true;
  TUTTI_KERNEL float value(float x) const { return x * x; }
  TUTTI_KERNEL float gradient(float x, float dy) const { return 2 * dy * x; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Square>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Square>);

struct InverseRoot {
  static constexpr const char* kName = "rsqrt";
  TUTTI_KERNEL float value(float x) const { return 1.0F / sqrtf(x); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return -0.5F * dy * y * y * y; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<InverseRoot>);
TUTTI_SHARE_KERNEL(PointwiseBackward<InverseRoot>);

struct Floor {
  static constexpr const char* kName = "at_least";
  float floor;
  TUTTI_KERNEL float value(float x) const { return maths::at_least(x, floor); }
  TUTTI_KERNEL float gradient(float y, float dy) const { return y <= floor ? 0.0F : dy; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Floor>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Floor>);

struct ScaleShift {
  static constexpr const char* kName = "scale_shift";
  float factor;
  float offset;
  TUTTI_KERNEL float value(float x) const { return x * factor + offset; }
  TUTTI_KERNEL float gradient(float /*y*/, float dy) const { return dy * factor; }
};
TUTTI_SHARE_KERNEL(PointwiseForward<ScaleShift>);
TUTTI_SHARE_KERNEL(PointwiseBackward<ScaleShift>);

/// At zero, a gradient that would be infinite is taken as 0.
struct Power {
  static constexpr const char* kName = "power";
  static constexpr bool kFromInput = true;
  float exponent;
  /// Of the power of a negative number: 1, -1, or NaN unless the exponent is whole.
  float negative_sign;
  TUTTI_KERNEL static float raised(float x, float to, float sign, float at_zero) {
    const float size = maths::exp(to * maths::log(fabsf(x)));
    return x == 0 ? at_zero : x < 0 ? sign * size : size;
  }
  TUTTI_KERNEL float value(float x) const {
    return raised(x, exponent, negative_sign, exponent < 0 ? kInfinite : 0);
  }
  TUTTI_KERNEL float gradient(float x, float dy) const {
    return dy * exponent * raised(x, exponent - 1, -negative_sign, 0);
  }
};
TUTTI_SHARE_KERNEL(PointwiseForward<Power>);
TUTTI_SHARE_KERNEL(PointwiseBackward<Power>);

}  // namespace tutti::ops
