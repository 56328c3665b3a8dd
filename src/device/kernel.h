// The forms that a kernel can take. A kernel is a struct of plain data in a `*_kernels.h` file,
// which both g++ and nvcc compile. Its items may run in any order, or all at once.
#pragma once

#include <cstdint>

#include "core/index.h"

#if defined(__CUDACC__)
#define TUTTI_KERNEL __device__ __forceinline__
#else
#define TUTTI_KERNEL [[gnu::always_inline]] inline
#endif

// Follows each kernel, and gives the name by which a GPU finds it. The GPU's launcher redefines it
// to emit device code. A kernel without it cannot be launched, so none exists for the CPU alone.
#ifndef TUTTI_SHARE_KERNEL
#define TUTTI_SHARE_KERNEL(Kernel) \
  template <>                      \
  inline constexpr const char* kKernelName<Kernel> = #Kernel
#endif

namespace tutti {

template <class Kernel>
inline constexpr const char* kKernelName = nullptr;

enum class Form {
  /// `void operator()(Index i)` or `(Index row, Index column)`, for each point of the extent.
  /// The last index runs over neighbouring memory. This is the default.
  Map,
  /// `void operator()(Index row, const auto& team)`, for each row. The team shares the row's work:
  ///   team.each(n, f)  calls f(i) for i < n in any order, and returns when all calls are done;
  ///   team.sum(n, f)   adds up the std::array that f(i) returns, in a fixed order, as doubles;
  ///   team.once(f)     calls f() a single time.
  /// Every member of the team must reach the same calls, and only the callbacks may write.
  Rows,
  /// `std::array<float, N> operator()(Index row, Index column)`. The results are added down each
  /// column, in order, kChunkRows rows at a time, into `float* partials` [chunk, N, column].
  ColumnSums,
};

constexpr Index kChunkRows = 32;

template <class Kernel>
constexpr Form form_of() {
  if constexpr (requires { Kernel::kForm; }) {
    return Kernel::kForm;
  } else {
    return Form::Map;
  }
}

/// A single size counts as one row.
struct Extent {
  Index rows = 1;
  Index columns = 1;

  constexpr Extent(Index count) : columns(count) {}  // NOLINT(google-explicit-constructor)
  constexpr Extent(Index height, Index width) : rows(height), columns(width) {}
  constexpr Index count() const { return rows * columns; }
};

/// The pieces of a launch that are independent of each other.
constexpr Extent items_of(Form form, Extent extent) {
  return form == Form::ColumnSums ? Extent(ceil_div(extent.rows, kChunkRows), extent.columns)
                                  : extent;
}

template <class Kernel>
TUTTI_KERNEL void call_map(const Kernel& kernel, Index row, Index column) {
  if constexpr (requires { kernel(column); }) {
    kernel(column);
  } else {
    kernel(row, column);
  }
}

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
