// An FFT on whole vectors, in place. It goes forward by decimation in frequency and back by
// decimation in time, so nothing is ever reordered.
//
// The includer defines TUTTI_TARGET as its instruction set's attribute. `Isa` has a `Vector`, with
// `broadcast`, `mul_add` and `sqrt`.
#pragma once

#include <array>

#include "cpu/fft/fft_routines.h"

#define TUTTI_FFT_INLINE [[TUTTI_TARGET, gnu::always_inline]] static inline

namespace tutti::cpu {

template <class Isa>
struct FftLoops {
  using Vector = typename Isa::Vector;
  static constexpr Index kLanes = sizeof(Vector) / sizeof(float);

  struct Slot {
    Vector re;
    Vector im;
  };

  /// GCC would copy a whole slot in pieces of 16 bytes, through the stack.
  TUTTI_FFT_INLINE void put(Slot& to, Slot from) {
    to.re = from.re;
    to.im = from.im;
  }

  /// Where a frame's samples lie among the slots. An odd size has them in the real parts alone.
  TUTTI_FFT_INLINE Vector& sample(const FftPlan& plan, Slot* slots, Index n) {
    return reinterpret_cast<Vector*>(slots)[plan.packed() ? n : 2 * n];
  }

  /// Leaves bin k in slot `plan.places[k]`.
  [[TUTTI_TARGET]] static void forward(const FftPlan& plan, Slot* slots) {
    for (Index n = 0; !plan.packed() && n < plan.points; ++n) slots[n].im = Vector{};
    transform<false>(plan, slots);
    if (!plan.packed()) return;
    slots[plan.length] = slots[0];
    untangle<false>(plan, slots);
  }

  [[TUTTI_TARGET]] static void inverse(const FftPlan& plan, Slot* slots) {
    if (plan.packed()) untangle<true>(plan, slots);
    for (Index k = 1; !plan.packed() && k < plan.bins(); ++k) {
      const Slot bin = slots[plan.places[k]];
      slots[plan.places[plan.points - k]] = {bin.re, -bin.im};
    }
    transform<true>(plan, slots);
  }

  /// The complex transform of the plan's points.
  template <bool kInverse>
  [[TUTTI_TARGET]] static void transform(const FftPlan& plan, Slot* slots) {
    if (plan.chirp.empty()) return run_stages<kInverse>(plan, 0, slots, plan.length);
    for (Index k = 0; k < plan.length; ++k) {
      slots[k] = k < plan.points ? product(facing<kInverse>(slots[k]), plan.chirp[k]) : Slot{};
    }
    run_stages<false>(plan, 0, slots, plan.length);
    for (Index k = 0; k < plan.length; ++k) slots[k] = product(slots[k], plan.chirp_spectrum[k]);
    run_stages<true>(plan, 0, slots, plan.length);
    for (Index k = 0; k < plan.points; ++k) {
      slots[k] = facing<kInverse>(product(slots[k], plan.chirp[k]));
    }
  }

  /// Bins k and points - k.
  struct Pair {
    Slot low;
    Slot high;
  };

  /// From the spectrum of the packed points to twice that of the samples, or back.
  template <bool kInverse>
  TUTTI_FFT_INLINE Pair untangled(Pair x, Complex factor) {
    const Slot even{x.low.re + x.high.re, x.low.im - x.high.im};
    const Slot odd = product({x.low.re - x.high.re, x.low.im + x.high.im},
                             {factor.re, kInverse ? -factor.im : factor.im});
    return {sum(even, odd), {even.re - odd.re, odd.im - even.im}};
  }

 private:
  /// A block of this size goes through all its remaining stages in the first cache.
  static constexpr Index kCachedSlots = (Index{16} << 10) / sizeof(Slot);

  TUTTI_FFT_INLINE Slot sum(Slot a, Slot b) { return {a.re + b.re, a.im + b.im}; }
  TUTTI_FFT_INLINE Slot difference(Slot a, Slot b) { return {a.re - b.re, a.im - b.im}; }
  /// -i·(a - b).
  TUTTI_FFT_INLINE Slot turned_difference(Slot a, Slot b) { return {a.im - b.im, b.re - a.re}; }
  TUTTI_FFT_INLINE Slot product(Slot a, Complex w) {
    const Vector re = Isa::broadcast(w.re);
    const Vector im = Isa::broadcast(w.im);
    return {Isa::mul_add(a.re, re, -(a.im * im)), Isa::mul_add(a.im, re, a.re * im)};
  }
  TUTTI_FFT_INLINE Slot scaled_sum(float factor, Slot a, Slot b) {
    const Vector f = Isa::broadcast(factor);
    return {Isa::mul_add(f, a.re, b.re), Isa::mul_add(f, a.im, b.im)};
  }
  /// Between two exchanges of the real and imaginary parts, a forward transform is an inverse one.
  template <bool kInverse>
  TUTTI_FFT_INLINE Slot facing(Slot a) {
    return kInverse ? Slot{a.im, a.re} : a;
  }

  TUTTI_FFT_INLINE std::array<Slot, 4> four_points(Slot a, Slot b, Slot c, Slot d) {
    const Slot even = sum(a, c);
    const Slot odd = sum(b, d);
    const Slot straight = difference(a, c);
    const Slot turned = turned_difference(b, d);
    return {sum(even, odd), sum(straight, turned), difference(even, odd),
            difference(straight, turned)};
  }

  TUTTI_FFT_INLINE std::array<Slot, 8> eight_points(const std::array<Slot, 8>& x) {
    constexpr float kRootHalf = 0.707106781F;
    const auto e = four_points(x[0], x[2], x[4], x[6]);
    const auto o = four_points(x[1], x[3], x[5], x[7]);
    const Slot first{o[1].re + o[1].im, o[1].im - o[1].re};
    const Slot third{o[3].re - o[3].im, o[3].re + o[3].im};
    return {sum(e[0], o[0]),
            scaled_sum(kRootHalf, first, e[1]),
            Slot{e[2].re + o[2].im, e[2].im - o[2].re},
            scaled_sum(-kRootHalf, third, e[3]),
            difference(e[0], o[0]),
            scaled_sum(-kRootHalf, first, e[1]),
            Slot{e[2].re - o[2].im, e[2].im + o[2].re},
            scaled_sum(kRootHalf, third, e[3])};
  }

  /// Opposite points share their cosines and, but for the sign, their sines.
  template <std::size_t kRadix>
  TUTTI_FFT_INLINE std::array<Slot, kRadix> odd_points(const std::array<Slot, kRadix>& x,
                                                       const Complex* roots) {
    std::array<Slot, kRadix> y;
    y[0] = x[0];
#pragma GCC unroll 8
    for (std::size_t k = 1; k <= kRadix / 2; ++k) {
      Slot even = x[0];
      Slot odd{};
#pragma GCC unroll 8
      for (std::size_t n = 1; n <= kRadix / 2; ++n) {
        const Complex root = roots[n * k % kRadix];
        even = scaled_sum(root.re, sum(x[n], x[kRadix - n]), even);
        odd = scaled_sum(root.im, turned_difference(x[n], x[kRadix - n]), odd);
      }
      y[0] = sum(y[0], sum(x[k], x[kRadix - k]));
      y[k] = difference(even, odd);
      y[kRadix - k] = sum(even, odd);
    }
    return y;
  }

  template <std::size_t kRadix>
  TUTTI_FFT_INLINE std::array<Slot, kRadix> small_dft(const std::array<Slot, kRadix>& x,
                                                      const Complex* roots) {
    if constexpr (kRadix == 2) {
      return {sum(x[0], x[1]), difference(x[0], x[1])};
    } else if constexpr (kRadix == 4) {
      return four_points(x[0], x[1], x[2], x[3]);
    } else if constexpr (kRadix == 8) {
      return eight_points(x);
    } else {
      return odd_points(x, roots);
    }
  }

  template <bool kInverse, Index kRadix, bool kTwiddled>
  TUTTI_FFT_INLINE void butterfly(Slot* at, Index stride, const Complex* twiddles,
                                  const Complex* roots) {
    std::array<Slot, kRadix> x;
#pragma GCC unroll 8
    for (Index q = 0; q < kRadix; ++q) {
      const Slot z = facing<kInverse>({at[q * stride].re, at[q * stride].im});
      x[q] = kInverse && kTwiddled && q > 0 ? product(z, twiddles[q - 1]) : z;
    }
    const std::array<Slot, kRadix> y = small_dft(x, roots);
#pragma GCC unroll 8
    for (Index q = 0; q < kRadix; ++q) {
      const Slot z =
          facing<kInverse>(!kInverse && kTwiddled && q > 0 ? product(y[q], twiddles[q - 1]) : y[q]);
      put(at[q * stride], z);
    }
  }

  template <bool kInverse, Index kRadix>
  [[TUTTI_TARGET]] static void butterflies(const FftStage& stage, Slot* slots, Index count) {
    const Index stride = stage.stride;
    const Complex* twiddles = stage.twiddles.data();
    const Complex* roots = stage.roots.data();
    for (Slot* block = slots; block != slots + count; block += kRadix * stride) {
      butterfly<kInverse, kRadix, false>(block, stride, twiddles, roots);
      for (Index j = 1; j < stride; ++j) {
        butterfly<kInverse, kRadix, true>(block + j, stride, twiddles + j * (kRadix - 1), roots);
      }
    }
  }

  template <bool kInverse>
  [[TUTTI_TARGET]] static void run_stage(const FftStage& stage, Slot* slots, Index count) {
    switch (stage.radix) {
      case 2:
        return butterflies<kInverse, 2>(stage, slots, count);
      case 3:
        return butterflies<kInverse, 3>(stage, slots, count);
      case 4:
        return butterflies<kInverse, 4>(stage, slots, count);
      case 5:
        return butterflies<kInverse, 5>(stage, slots, count);
      case 7:
        return butterflies<kInverse, 7>(stage, slots, count);
      default:
        return butterflies<kInverse, 8>(stage, slots, count);
    }
  }

  /// The stages from `first` on, depth first, on `count` slots that are whole blocks of that one.
  template <bool kInverse>
  // NOLINTNEXTLINE(misc-no-recursion): as deep as there are stages
  [[TUTTI_TARGET]] static void run_stages(const FftPlan& plan, std::size_t first, Slot* slots,
                                          Index count) {
    if (first == plan.stages.size()) return;
    const FftStage& stage = plan.stages[first];
    if (!kInverse) run_stage<false>(stage, slots, count);
    const Index part = count <= kCachedSlots ? count : stage.stride;
    for (Index at = 0; at < count; at += part)
      run_stages<kInverse>(plan, first + 1, slots + at, part);
    if (kInverse) run_stage<true>(stage, slots, count);
  }

  template <bool kInverse>
  [[TUTTI_TARGET]] static void untangle(const FftPlan& plan, Slot* slots) {
    constexpr float kScale = kInverse ? 1.0F : 0.5F;
    const Index points = plan.points;
    const Index* places = plan.places.data();
    const Complex* factors = plan.untangling.data();
    for (Index k = 0; 2 * k <= points; ++k) {
      Slot& low = slots[places[k]];
      Slot& high = slots[places[points - k]];
      const Pair pair = untangled<kInverse>({low, high}, factors[k]);
      put(high, {pair.high.re * kScale, pair.high.im * kScale});
      put(low, {pair.low.re * kScale, pair.low.im * kScale});
    }
  }
};

}  // namespace tutti::cpu
