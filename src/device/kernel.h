// The forms that a kernel can take. A kernel is a struct of plain data in a `*_kernels.h` file,
// which both g++ and nvcc compile. Its items may run in any order, or all at once.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/index.h"

#if defined(__CUDACC__)
#define TUTTI_KERNEL __device__ __forceinline__
// Goes before a loop over an array that must stay in a GPU's registers.
#define TUTTI_UNROLL _Pragma("unroll")
// Goes before a loop that the CPU should take as one vector.
#define TUTTI_LANES _Pragma("unroll")
#else
#define TUTTI_KERNEL [[gnu::always_inline]] inline
#define TUTTI_UNROLL
#define TUTTI_LANES _Pragma("omp simd")
#endif

// Follows each kernel, and gives the name by which a GPU finds it. The GPU's launcher redefines it
// to emit device code. A kernel without it cannot be launched, so none exists for the CPU alone.
#ifndef TUTTI_SHARE_KERNEL
#define TUTTI_SHARE_KERNEL(...)                                                               \
  constexpr const char* kernel_name(std::type_identity<__VA_ARGS__>) { return #__VA_ARGS__; } \
  static_assert(true)
#endif

namespace tutti {

enum class Form {
  /// `void operator()(Index i)`, `(Index row, Index column)` or `(const auto& cell)`, for each
  /// point of the extent. The last index runs over neighbouring memory. This is the default. Where
  /// a row's addresses take some finding, `row(Index)` gives a function of the column instead, so
  /// that the CPU's compiler still vectorises.
  Map,
  /// `void operator()(Index row, const auto& team)`, for each row. The team shares the row's work:
  ///   team.each(n, f)  calls f(i) for i < n in any order, and returns when all calls are done;
  ///   team.sum(n, f)   adds up the std::array that f(i) returns, in a fixed order, as doubles;
  ///   team.once(f)     calls f() a single time;
  ///   team.shared<N>() gives N floats of fast memory, the same ones on each call.
  /// Every member of the team must reach the same calls, and only the callbacks may write.
  Rows,
  /// `auto operator()(const auto& cell)` gives a std::array of N values. They are added down each
  /// column in a fixed order, `chunk_rows` at a time, into `float* partials` [chunk, N, column].
  ColumnSums,
};

template <class Kernel>
constexpr Form form_of() {
  if constexpr (requires { Kernel::kForm; }) {
    return Kernel::kForm;
  } else {
    return Form::Map;
  }
}

/// On a GPU. A row is often a frame of a few hundred bins, which a larger team would not fill.
template <class Kernel>
constexpr int threads_in_block() {
  if constexpr (requires { Kernel::kTeam; }) {
    return Kernel::kTeam;
  } else {
    return form_of<Kernel>() == Form::Rows ? 128 : 256;
  }
}

/// A single size counts as one row.
struct Extent {
  Index rows = 1;
  Index columns = 1;
  /// How many rows make one item.
  Index chunk_rows = 1;

  constexpr Extent(Index count) : columns(count) {}  // NOLINT(google-explicit-constructor)
  constexpr Extent(Index height, Index width, Index chunk = 1)
      : rows(height), columns(width), chunk_rows(chunk) {}
  constexpr Index count() const { return rows * columns; }
  /// The pieces of a launch that are independent of each other.
  constexpr Extent items() const { return {ceil_div(rows, chunk_rows), columns}; }
};

/// Integer addition is associative, so shards may add into one place at once and in any order.
TUTTI_KERNEL void add_exactly(std::int64_t* total, std::int64_t term) {
#if defined(__CUDA_ARCH__)
  atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(term));
#else
  *total = static_cast<std::int64_t>(static_cast<std::uint64_t>(*total) + term);
#endif
}

struct alignas(8) Complex {
  float re;
  float im;
};

}  // namespace tutti
