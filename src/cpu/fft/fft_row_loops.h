// Transforms of frames that lie in rows, which are transposed into lanes and back.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/fft/fft_loops.h"

namespace tutti::cpu {

/// As many vectors as each has lanes.
template <class Isa>
struct Square {
  using Vector = typename Isa::Vector;
  static constexpr Index kLanes = FftLoops<Isa>::kLanes;
  using Vectors = std::array<Vector, kLanes>;

  template <Index kBit = 1>
  TUTTI_FFT_INLINE void transpose(Vectors& v) {
    if constexpr (kBit < kLanes) {
#pragma GCC unroll 16
      for (Index i = 0; i < kLanes; ++i) {
        if ((i & kBit) == 0)
          exchange<kBit>(v[i], v[i + kBit], std::make_integer_sequence<Index, kLanes>());
      }
      transpose<2 * kBit>(v);
    }
  }

  TUTTI_FFT_INLINE Vector load(const float* from) {
    Vector v;
    std::memcpy(&v, from, sizeof(v));
    return v;
  }
  TUTTI_FFT_INLINE void store(float* to, Vector v) { std::memcpy(to, &v, sizeof(v)); }

 private:
  /// Exchanges one bit of the vector's number with the same bit of the lane's.
  template <Index kBit, Index... kLane>
  TUTTI_FFT_INLINE void exchange(Vector& a, Vector& b, std::integer_sequence<Index, kLane...>) {
    const Vector low =
        __builtin_shufflevector(a, b, (kLane & kBit ? kLane - kBit + kLanes : kLane)...);
    b = __builtin_shufflevector(a, b, (kLane & kBit ? kLane + kLanes : kLane + kBit)...);
    a = low;
  }
};

template <class Isa>
struct FftRowLoops {
  using Loops = FftLoops<Isa>;
  using Slot = typename Loops::Slot;
  using Vectors = typename Square<Isa>::Vectors;
  static constexpr Index kLanes = Loops::kLanes;

  [[TUTTI_TARGET]] static void forward(const FftPlan& plan, Index rows, const float* samples,
                                       Complex* bins, void* room) {
    const Fft shape{plan.size, rows};
    auto* slots = static_cast<Slot*>(room);
    for (Index row = 0; row < rows; row += kLanes) {
      gather<false>(plan, samples + row * shape.sample_stride(), rows - row, slots);
      Loops::forward(plan, slots);
      scatter<true>(plan, slots, rows - row, &bins[row * shape.bin_stride()].re);
    }
  }

  [[TUTTI_TARGET]] static void inverse(const FftPlan& plan, Index rows, const Complex* bins,
                                       float* samples, void* room) {
    const Fft shape{plan.size, rows};
    auto* slots = static_cast<Slot*>(room);
    for (Index row = 0; row < rows; row += kLanes) {
      gather<true>(plan, &bins[row * shape.bin_stride()].re, rows - row, slots);
      Loops::inverse(plan, slots);
      scatter<false>(plan, slots, rows - row, samples + row * shape.sample_stride());
    }
  }

 private:
  template <bool kBins>
  static Index floats_of(const FftPlan& plan) {
    return kBins ? 2 * plan.bins() : plan.size;
  }
  template <bool kBins>
  static Index stride_of(const FftPlan& plan) {
    const Fft shape{plan.size, 1};
    return kBins ? 2 * shape.bin_stride() : shape.sample_stride();
  }

  /// The vector that holds float `i` of each row.
  template <bool kBins>
  TUTTI_FFT_INLINE typename Isa::Vector& home(const FftPlan& plan, Slot* slots, Index i) {
    if constexpr (!kBins) return Loops::sample(plan, slots, i);
    Slot& slot = slots[plan.places[i >> 1]];
    return (i & 1) == 0 ? slot.re : slot.im;
  }

  /// Lanes without a row repeat the last one.
  template <bool kBins>
  [[TUTTI_TARGET]] static void gather(const FftPlan& plan, const float* from, Index rows,
                                      Slot* slots) {
    const Index floats = floats_of<kBins>(plan);
    std::array<const float*, kLanes> row;
    for (Index l = 0; l < kLanes; ++l)
      row[l] = from + std::min(l, rows - 1) * stride_of<kBins>(plan);
    Index i = 0;
    for (; i + kLanes <= floats; i += kLanes) {
      Vectors v;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) v[l] = Square<Isa>::load(row[l] + i);
      Square<Isa>::transpose(v);
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) home<kBins>(plan, slots, i + l) = v[l];
    }
    for (; i < floats; ++i) {
      for (Index l = 0; l < kLanes; ++l) home<kBins>(plan, slots, i)[l] = row[l][i];
    }
  }

  template <bool kBins>
  [[TUTTI_TARGET]] static void scatter(const FftPlan& plan, Slot* slots, Index rows, float* to) {
    const Index floats = floats_of<kBins>(plan);
    const Index stride = stride_of<kBins>(plan);
    Index i = 0;
    for (; i + kLanes <= floats; i += kLanes) {
      Vectors v;
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) v[l] = home<kBins>(plan, slots, i + l);
      Square<Isa>::transpose(v);
#pragma GCC unroll 16
      for (Index l = 0; l < kLanes; ++l) {
        if (l < rows) Square<Isa>::store(to + l * stride + i, v[l]);
      }
    }
    for (; i < floats; ++i) {
      for (Index l = 0; l < std::min(kLanes, rows); ++l)
        to[l * stride + i] = home<kBins>(plan, slots, i)[l];
    }
  }
};

}  // namespace tutti::cpu
