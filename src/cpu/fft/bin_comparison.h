// The plain STFT loss's terms and slopes for one bin in each lane.
#pragma once

#include <numbers>

#include "cpu/fft/fft_loops.h"
#include "device/maths.h"

namespace tutti::cpu {

/// It adds up the terms of a few bins as floats.
template <class Isa>
class BinComparison {
 public:
  using Vector = typename Isa::Vector;
  using Slot = typename FftLoops<Isa>::Slot;
  static constexpr Index kLanes = FftLoops<Isa>::kLanes;
  static constexpr Index kMostBins = 32;
  /// For each lane, those of `StftComparison::sums`.
  using Sums = std::array<std::array<double, kLanes>, 3>;

  /// Turns the estimate's bin into the slope of the error, and the reference's into that of the log
  /// distance. Both are halved. Every comparison lets a NaN through.
  [[TUTTI_TARGET, gnu::always_inline]] void compare(Slot& x, Slot& s, Vector eps) {
    const Vector power = Isa::mul_add(x.re, x.re, x.im * x.im);
    const Vector plain_reference = Isa::mul_add(s.re, s.re, s.im * s.im);
    const Vector reference_power = plain_reference < eps ? eps : plain_reference;
    const Vector got = Isa::sqrt(power < eps ? eps : power);
    const Vector wanted = Isa::sqrt(reference_power);
    const Vector error = got - wanted;
    squared_error_ = Isa::mul_add(error, error, squared_error_);
    reference_power_ += reference_power;
    multiply_ratio((got < wanted ? wanted : got) / (got < wanted ? got : wanted));

    const Vector inverse = power < eps ? Vector{} : 1.0F / got;
    const Slot unit{x.re * inverse, x.im * inverse};
    const Vector half = inverse * 0.5F;
    const Vector of_log = error > 0 ? half : error < 0 ? -half : error;
    x = {unit.re * error, unit.im * error};
    s = {unit.re * of_log, unit.im * of_log};
  }

  [[TUTTI_TARGET, gnu::always_inline]] void add_to(Sums& sums) const {
    const Vector product = mantissas_ + squared_error_ * 0;  // a mantissa has lost any NaN
#pragma omp simd
    for (Index l = 0; l < kLanes; ++l) {
      sums[0][l] += squared_error_[l];
      sums[1][l] += reference_power_[l];
      sums[2][l] += maths::log(product[l]) + exponents_[l] * std::numbers::ln2;
    }
  }

 private:
  using Words = decltype(Vector{} < Vector{});

  /// A sum of logarithms is the logarithm of a product, whose exponent is kept apart.
  [[TUTTI_TARGET, gnu::always_inline]] void multiply_ratio(Vector ratio) {
    const auto bits = reinterpret_cast<Words>(ratio);
    exponents_ += (bits >> 23) - 127;
    mantissas_ *= reinterpret_cast<Vector>((bits & 0x7fffff) | 0x3f800000);
  }

  Vector squared_error_{};
  Vector reference_power_{};
  Vector mantissas_ = Vector{} + 1;
  Words exponents_{};
};

}  // namespace tutti::cpu
