// Runs the kernel forms on a GPU. CMake puts this before every `*_kernels.h` in one file for nvcc.
#pragma once

#include <array>
#include <tuple>

#ifndef TUTTI_GPU_ENTRY
#define TUTTI_GPU_ENTRY(Kernel, At) reinterpret_cast<const void*>(&run_on_gpu<Kernel, At>)
#endif

#define TUTTI_JOINED(a, b) a##b
#define TUTTI_NUMBERED(name, number) TUTTI_JOINED(name, number)
#define TUTTI_SHARE_KERNEL(...)                                                 \
  [[maybe_unused]] inline const bool TUTTI_NUMBERED(kRegistered, __COUNTER__) = \
      gpu::register_kernel(#__VA_ARGS__, gpu::entries_of<__VA_ARGS__>())

#include "cuda/kernel_registry.h"
#include "device/cell.h"
#include "device/grid.h"

namespace tutti {

namespace gpu {

/// The threads of one block. Neighbouring threads take neighbouring elements, so loads coalesce.
template <int kThreads>
class BlockTeam {
 public:
  template <class F>
  TUTTI_KERNEL void each(Index count, F f) const {
    for (Index i = threadIdx.x; i < count; i += kThreads) f(i);
    __syncthreads();
  }

  template <class F>
  TUTTI_KERNEL void once(F f) const {
    if (threadIdx.x == 0) f();
    __syncthreads();
  }

  template <std::size_t kFloats>
  TUTTI_KERNEL float* shared() const {
    __shared__ std::array<Float4, kFloats / 4> floats;
    return reinterpret_cast<float*>(floats.data());
  }

  // Within each thread, then down a tree in each warp, then across the warps: always the same
  // order.
  template <class F>
  TUTTI_KERNEL auto sum(Index count, F f) const {
    using Terms = decltype(f(Index{}));
    constexpr std::size_t kSums = std::tuple_size_v<Terms>;
    __shared__ std::array<std::array<double, kWarps>, kSums> of_warps;

    Terms own{};
    for (Index i = threadIdx.x; i < count; i += kThreads) {
      const Terms terms = f(i);
      for (std::size_t k = 0; k < kSums; ++k) own[k] += terms[k];
    }
    for (std::size_t k = 0; k < kSums; ++k) {
      for (int distance = kWarp / 2; distance > 0; distance /= 2) {
        own[k] += __shfl_down_sync(0xffffffffU, own[k], distance);
      }
      if (threadIdx.x % kWarp == 0) of_warps[k][threadIdx.x / kWarp] = own[k];
    }
    __syncthreads();
    std::array<double, kSums> totals{};
    for (std::size_t k = 0; k < kSums; ++k) {
      for (int warp = 0; warp < kWarps; ++warp) totals[k] += of_warps[k][warp];
    }
    __syncthreads();  // the next sum reuses the shared memory
    return totals;
  }

 private:
  static constexpr int kWarp = 32;
  static constexpr int kWarps = kThreads / kWarp;
};

template <class At>
constexpr int kCellWidth = sizeof(ValueAt<At>) / sizeof(float);

/// A block takes one chunk of a tile of columns. Its threads lie across the tile first, so that
/// they read neighbouring memory, and each adds every so many rows. The first row of threads then
/// adds those below it, in order.
template <class At, class Kernel>
TUTTI_KERNEL void sum_chunk(const Kernel& kernel, const Grid& grid) {
  using I = decltype(At::row);
  constexpr int kThreads = threads_in_block<Kernel>();
  constexpr int kSums = sums_of<Kernel>();
  __shared__ std::array<ValueAt<At>, kThreads> of_threads;

  const auto thread = static_cast<int>(threadIdx.x);
  const int height = grid.by_width.quotient(kThreads);
  const int down = grid.by_width.quotient(thread);
  const int chunk = static_cast<int>(blockIdx.x) / grid.tiles;
  const I tile = static_cast<int>(blockIdx.x) - chunk * grid.tiles;
  const I across = tile * grid.width + thread - down * grid.width;
  const bool busy = down < height && across < grid.extent.columns;

  std::array<ValueAt<At>, kSums> sums{};
  const Index first = chunk * grid.extent.chunk_rows;
  const auto end = static_cast<I>(maths::at_most(first + grid.extent.chunk_rows, grid.extent.rows));
  for (I row = static_cast<I>(first) + down; busy && row < end; row += height) {
    const auto terms = kernel(At{row, across * kCellWidth<At>});
    TUTTI_UNROLL
    for (int k = 0; k < kSums; ++k) sums[k] = sums[k] + terms[k];
  }
  const Index columns = grid.extent.columns * kCellWidth<At>;
  TUTTI_UNROLL
  for (int k = 0; k < kSums; ++k) {
    of_threads[thread] = sums[k];
    __syncthreads();
    if (busy && down == 0) {
      ValueAt<At> total = sums[k];
      for (int below = 1; below < height; ++below) {
        total = total + of_threads[thread + below * grid.width];
      }
      At{0, across * kCellWidth<At>}.store(kernel.partials + (Index{chunk} * kSums + k) * columns,
                                           total);
    }
    __syncthreads();
  }
}

/// A kernel with a team of its own has a multiprocessor to itself, and may use all its registers.
/// For the others, 0 leaves that to nvcc.
template <class Kernel>
constexpr int kLeastBlocks = threads_in_block<Kernel>() > 256 ? 1 : 0;

template <class Kernel, class At>
__global__ void __launch_bounds__(threads_in_block<Kernel>(), kLeastBlocks<Kernel>)
    run_on_gpu(const __grid_constant__ Kernel kernel, const Grid grid) {
  constexpr int kThreads = threads_in_block<Kernel>();
  if constexpr (form_of<Kernel>() == Form::Rows) {
    kernel(Index{blockIdx.x}, BlockTeam<kThreads>{});
  } else if constexpr (form_of<Kernel>() == Form::ColumnSums) {
    sum_chunk<At>(kernel, grid);
  } else {
    using I = decltype(At::row);
    const auto cell = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
    if (cell >= grid.cells) return;
    const int row = grid.by_width.quotient(cell);
    const I column = static_cast<I>(grid.first_column) + cell - row * grid.width;
    call_map(kernel, At{static_cast<I>(grid.first_row) + row, column * kCellWidth<At>});
  }
}

template <class Kernel>
RegisteredKernel entries_of() {
  const void* wide = nullptr;
  if constexpr (TakesCells<Kernel>) wide = TUTTI_GPU_ENTRY(Kernel, WideCell);
  return {TUTTI_GPU_ENTRY(Kernel, PlainCell), wide, sizeof(Kernel)};
}

}  // namespace gpu
}  // namespace tutti
