// Elementary functions for kernels. They are branch-free polynomials, so they vectorise and do not
// depend on the C library's version. Each lets a NaN through.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "device/kernel.h"

namespace tutti::maths {

/// a·b + c. Compilers are told never to fuse on their own, so scalar and vector code agree.
TUTTI_KERNEL float mul_add(float a, float b, float c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

template <class To, class From>
TUTTI_KERNEL To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// Unlike fmax, the comparison does not hide a NaN in `x`.
template <class T>
TUTTI_KERNEL T at_least(T x, T floor) {
  return x < floor ? floor : x;
}

template <class T>
TUTTI_KERNEL T at_most(T x, T ceiling) {
  return x > ceiling ? ceiling : x;
}

/// -1 or 1; zero and NaN stay as they are.
TUTTI_KERNEL float sign(float x) { return x > 0 ? 1.0F : (x < 0 ? -1.0F : x); }

// ln 2 in two parts. The first has few bits, so its multiples are exact.
constexpr float kLn2High = 0x1.62ep-1F;
constexpr float kLn2Low = static_cast<float>(0.693147180559945309417 - 0x1.62ep-1);

/// e^x = power·(1 + excess), where power is a power of two.
struct Exponential {
  float power;
  float excess;
};

TUTTI_KERNEL Exponential split_exp(float x) {
  x = fabsf(x) > 87.0F ? copysignf(87.0F, x) : x;
  // Adding 1.5·2^23 rounds to an integer and leaves it in the low bits.
  const float shifted = mul_add(x, 1.44269504F, 0x1.8p23F);
  const float n = shifted - 0x1.8p23F;
  const float r = mul_add(n, -kLn2Low, mul_add(n, -kLn2High, x));
  // Taylor's series: |r| <= 0.35, so the first term left out is under 1e-8. Its terms go in pairs,
  // since a processor would wait for each step of Horner's rule.
  const float r2 = r * r;
  const float low = mul_add(r, 1.0F / 6, 0.5F);
  const float middle = mul_add(r, 1.0F / 120, 1.0F / 24);
  const float high = mul_add(r, 1.0F / 5040, 1.0F / 720);
  return {same_bits<float>((same_bits<std::uint32_t>(shifted) + 127U) << 23U),
          mul_add(mul_add(high, r2, middle), r2 * r2, mul_add(low, r2, r))};
}

/// Saturates beyond ±87.
TUTTI_KERNEL float exp(float x) {
  const Exponential e = split_exp(x);
  return mul_add(e.power, e.excess, e.power);
}

TUTTI_KERNEL float sigmoid(float x) {
  const Exponential e = split_exp(-x);
  return 1.0F / mul_add(e.power, e.excess, e.power + 1.0F);
}

TUTTI_KERNEL float tanh(float x) {
  // e^2x - 1, formed without cancellation near zero.
  const Exponential e = split_exp(x + x);
  const float less_one = mul_add(e.power, e.excess, e.power - 1.0F);
  return less_one / (less_one + 2.0F);
}

/// For positive, normal `x`. Infinity gives NaN.
TUTTI_KERNEL float log(float x) {
  // x = m·2^n with m in [sqrt(1/2), sqrt(2)), and log m = 2·atanh((m - 1) / (m + 1)).
  constexpr std::uint32_t kRootHalf = 0x3f3504f3;
  const std::uint32_t offset = same_bits<std::uint32_t>(x) - kRootHalf;
  const auto n = static_cast<float>(static_cast<std::int32_t>(offset) >> 23);
  const auto m = same_bits<float>((offset & 0x7fffffU) + kRootHalf);
  const float s = (m - 1.0F) / (m + 1.0F);
  const float s2 = s * s;
  float p = mul_add(s2, 2.0F / 9, 2.0F / 7);
  p = mul_add(p, s2, 2.0F / 5);
  p = mul_add(p, s2, 2.0F / 3);
  p = mul_add(p, s2, 2.0F);
  return mul_add(n, 0.693147181F, mul_add(p, s, x - x));  // x - x carries a NaN over
}

/// x - turns·π, in three parts, of which the first two have exact multiples up to 2^12.
TUTTI_KERNEL float less_half_turns(float x, float turns) {
  constexpr double kPi = 3.14159265358979323846;
  constexpr auto kRest = static_cast<float>(kPi - 0x1.92p1 - 0x1.fbp-11);
  return mul_add(turns, -kRest, mul_add(turns, -0x1.fbp-11F, mul_add(turns, -0x1.92p1F, x)));
}

/// (-1)^turns·sin r for |r| <= π/2, by Taylor's series: the first term left out is under 1e-9.
TUTTI_KERNEL float signed_sine(float r, float turns) {
  const float r2 = r * r;
  float p = mul_add(r2, 1.0F / 6227020800.0F, -1.0F / 39916800);
  p = mul_add(p, r2, 1.0F / 362880);
  p = mul_add(p, r2, -1.0F / 5040);
  p = mul_add(p, r2, 1.0F / 120);
  p = mul_add(p, r2, -1.0F / 6);
  const float sine = mul_add(p * r2, r, r);
  return rintf(turns * 0.5F) * 2 == turns ? sine : -sine;
}

/// Both are good to 2e-7 for |x| up to 10^4.
TUTTI_KERNEL float sin(float x) {
  const float turns = rintf(x * 0.318309886F);
  return signed_sine(less_half_turns(x, turns), turns);
}

TUTTI_KERNEL float cos(float x) {
  const float turns = rintf(mul_add(x, 0.318309886F, 0.5F));
  return signed_sine(less_half_turns(x, turns - 0.5F), turns);
}

/// From -π to π. It is 0 at the origin, and takes a zero `y` for positive whatever its sign.
TUTTI_KERNEL float atan2(float y, float x) {
  const bool steep = fabsf(y) > fabsf(x);
  const float low = steep ? fabsf(x) : fabsf(y);
  const float high = steep ? fabsf(y) : fabsf(x);
  // Past tan(π/8), the angle is taken from the diagonal. The series then needs nine terms.
  const bool far = low > 0.414213562F * high;
  const float t = (far ? low - high : low) / (far ? low + high : high == 0 ? 1.0F : high);
  const float t2 = t * t;
  float p = mul_add(t2, 1.0F / 17, -1.0F / 15);
  p = mul_add(p, t2, 1.0F / 13);
  p = mul_add(p, t2, -1.0F / 11);
  p = mul_add(p, t2, 1.0F / 9);
  p = mul_add(p, t2, -1.0F / 7);
  p = mul_add(p, t2, 1.0F / 5);
  p = mul_add(p, t2, -1.0F / 3);
  float angle = mul_add(p * t2, t, t) + (far ? 0.785398163F : 0.0F);
  angle = steep ? 1.570796327F - angle : angle;
  angle = x < 0 ? 3.141592654F - angle : angle;
  return y < 0 ? -angle : angle;
}

/// The standard normal distribution function, to 3e-7, by formula 7.1.26 of Abramowitz and Stegun.
TUTTI_KERNEL float normal_cdf(float x) {
  const float t = 1.0F / mul_add(fabsf(x), 0.3275911F * 0.707106781F, 1.0F);
  float p = mul_add(t, 1.061405429F, -1.453152027F);
  p = mul_add(p, t, 1.421413741F);
  p = mul_add(p, t, -0.284496736F);
  p = mul_add(p, t, 0.254829592F);
  const float tail = 0.5F * p * t * exp(-0.5F * x * x);
  return x < 0 ? tail : 1.0F - tail;
}

}  // namespace tutti::maths
