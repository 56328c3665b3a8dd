// A kernel's place in a matrix, through which it loads and stores. One body then serves single
// floats, which the CPU's compiler vectorises, and four at a time, which a GPU moves in 128 bits.
#pragma once

#include <array>
#include <type_traits>

#include "device/maths.h"

namespace tutti {

struct alignas(16) Float4 {
  std::array<float, 4> lanes;

  Float4() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  TUTTI_KERNEL Float4(float all) : lanes{all, all, all, all} {}
};

/// Applies `f` to floats, or to each lane of Float4s.
template <class F, class... Others>
TUTTI_KERNEL float lanewise(F f, float first, Others... others) {
  return f(first, others...);
}

template <class F, class... Others>
TUTTI_KERNEL Float4 lanewise(F f, const Float4& first, const Others&... others) {
  Float4 result;
  for (std::size_t i = 0; i < 4; ++i)
    result.lanes[i] = f(first.lanes[i], Float4(others).lanes[i]...);
  return result;
}

TUTTI_KERNEL Float4 operator+(const Float4& a, const Float4& b) {
  return lanewise([](float x, float y) { return x + y; }, a, b);
}
TUTTI_KERNEL Float4 operator-(const Float4& a, const Float4& b) {
  return lanewise([](float x, float y) { return x - y; }, a, b);
}
TUTTI_KERNEL Float4 operator*(const Float4& a, const Float4& b) {
  return lanewise([](float x, float y) { return x * y; }, a, b);
}

/// These three take floats or Float4s.
template <class V>
TUTTI_KERNEL V floored(const V& x, float floor) {
  return lanewise([=](float each) { return maths::at_least(each, floor); }, x);
}

/// `gradient` where `x` is over the floor, or is NaN; elsewhere zero.
template <class V>
TUTTI_KERNEL V passed_over(const V& x, float floor, const V& gradient) {
  return lanewise([=](float each, float d) { return each <= floor ? 0.0F : d; }, x, gradient);
}

template <class V>
TUTTI_KERNEL V add_product(const V& sum, const V& a, float b) {
  return lanewise([=](float so_far, float each) { return maths::mul_add(each, b, so_far); }, sum,
                  a);
}

/// Other threads may be storing the byte's other bits.
TUTTI_KERNEL void store_bit(std::uint8_t* byte, int place, bool value) {
#if defined(__CUDA_ARCH__)
  const auto within = static_cast<int>(reinterpret_cast<std::uintptr_t>(byte) % 4);
  auto* word = reinterpret_cast<unsigned*>(byte - within);
  const unsigned bit = 1U << (8 * within + place);
  value ? atomicOr(word, bit) : atomicAnd(word, ~bit);
#else
  *byte = static_cast<std::uint8_t>((*byte & ~(1U << place)) | (value ? 1U << place : 0U));
#endif
}

/// A kernel that takes a cell must reach memory through it alone, and make the same calls at every
/// place: it is first run on a CellProbe, to learn whether its data allows 128 bits.
template <class V, class I>
struct KernelCell {
  using Value = V;
  I row;
  I column;

  /// `stride` is the floats from one row to the next. Without it, all rows are the same one.
  TUTTI_KERNEL V load(const float* matrix, Index stride = 0) const {
    return *reinterpret_cast<const V*>(matrix + offset(stride));
  }
  TUTTI_KERNEL void store(float* matrix, Index stride, const V& value) const {
    *reinterpret_cast<V*>(matrix + offset(stride)) = value;
  }
  TUTTI_KERNEL void store(float* vector, const V& value) const { store(vector, 0, value); }
  /// One float, from anywhere.
  TUTTI_KERNEL float scalar(const float* values, I index) const { return values[index]; }

  /// Notes where `value` would pass a ReLU, in the low four bits of a byte for each four values.
  TUTTI_KERNEL void store_signs(std::uint8_t* signs, Index stride, const V& value) const {
    const I i = offset(stride);
    if constexpr (std::is_same_v<V, float>) {
      store_bit(signs + i / 4, static_cast<int>(i % 4), !(value <= 0));
    } else {
      unsigned bits = 0;
      for (unsigned k = 0; k < 4; ++k) bits |= value.lanes[k] <= 0 ? 0U : 1U << k;
      signs[i / 4] = static_cast<std::uint8_t>(bits);
    }
  }
  /// 1 there, and elsewhere 0.
  TUTTI_KERNEL V load_signs(const std::uint8_t* signs, Index stride) const {
    const I i = offset(stride);
    const unsigned bits = signs[i / 4];
    const auto bit = [=](I k) { return ((bits >> k) & 1U) != 0 ? 1.0F : 0.0F; };
    if constexpr (std::is_same_v<V, float>) {
      return bit(i % 4);
    } else {
      V value;
      for (I k = 0; k < 4; ++k) value.lanes[k] = bit(k);
      return value;
    }
  }

 private:
  TUTTI_KERNEL I offset(Index stride) const { return row * static_cast<I>(stride) + column; }
};

/// The float or Float4 that a cell holds.
template <class At>
using ValueAt = typename std::remove_cvref_t<At>::Value;

using PlainCell = KernelCell<float, Index>;
using WideCell = KernelCell<Float4, int>;

template <class Kernel>
concept TakesCells = requires(Kernel kernel, PlainCell cell) {
  kernel(cell);
};

template <class Kernel>
concept TakesRows = requires(Kernel kernel, Index row) {
  kernel.row(row);
};

template <class Kernel, class V, class I>
TUTTI_KERNEL void call_map(const Kernel& kernel, const KernelCell<V, I>& cell) {
  if constexpr (TakesCells<Kernel>) {
    kernel(cell);
  } else if constexpr (TakesRows<Kernel>) {
    kernel.row(cell.row)(cell.column);
  } else if constexpr (requires { kernel(cell.column); }) {
    kernel(cell.column);
  } else {
    kernel(cell.row, cell.column);
  }
}

/// How many sums a kernel of the form ColumnSums has for each column.
template <class Kernel>
constexpr Index sums_of() {
  return std::tuple_size_v<decltype(std::declval<Kernel>()(std::declval<PlainCell>()))>;
}

}  // namespace tutti
