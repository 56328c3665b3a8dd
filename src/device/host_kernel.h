// Runs the kernel forms on the host, as loops that the compiler vectorises.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include "device/cell.h"

#if defined(__clang__)
#define TUTTI_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TUTTI_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace tutti {

/// The items of a launch that one call runs.
struct HostWork {
  Range rows;
  Range columns;
  /// Makes teams work out of order, as a GPU's threads do.
  bool shuffle = false;
};

class HostTeam {
 public:
  using Shared = std::array<float, 4096>;

  HostTeam(bool shuffle, Shared& shared) : shuffle_(shuffle), shared_(shared.data()) {}

  template <class F>
  void each(Index count, F f) const {
    if (shuffle_) [[unlikely]] {
      constexpr Index kPrime = 2'147'483'647;
      for (Index i = 0; i < count; ++i) f((i + 1) * kPrime % count);
      return;
    }
    TUTTI_INDEPENDENT_ITERATIONS
    for (Index i = 0; i < count; ++i) f(i);
  }

  template <class F>
  void once(F f) const {
    f();
  }

  template <std::size_t kFloats>
  float* shared() const {
    static_assert(kFloats <= std::tuple_size_v<Shared>);
    return shared_;
  }

  // Terms are stored before they are added, so both loops vectorise without reordering any sum.
  template <class F>
  auto sum(Index count, F f) const {
    using Terms = decltype(f(Index{}));
    using Term = typename Terms::value_type;
    constexpr std::size_t kSums = std::tuple_size_v<Terms>;
    std::array<double, kSums> totals{};
    std::array<std::array<Term, kBlock>, kSums> block;
    for (Index first = 0; first < count; first += kBlock) {
      const Index size = std::min(kBlock, count - first);
      each(size, [&](Index i) {
        const Terms terms = f(first + i);
        for (std::size_t k = 0; k < kSums; ++k) block[k][i] = terms[k];
      });
      for (std::size_t k = 0; k < kSums; ++k) totals[k] += add_up(block[k].data(), size);
    }
    return totals;
  }

 private:
  static constexpr Index kBlock = 1040;  // the 1025 bins of a 2048-point FFT fit
  static constexpr Index kLanes = 16;

  template <class Term>
  static double add_up(const Term* terms, Index count) {
    std::array<Term, kLanes> lanes{};
    Index i = 0;
    for (; i + kLanes <= count; i += kLanes) {
#pragma omp simd
      for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] += terms[i + lane];
    }
    double total = 0;
    for (Index lane = 0; lane < 4; ++lane) {
      total += (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 4] + lanes[lane + 12]);
    }
    for (; i < count; ++i) total += terms[i];
    return total;
  }

  bool shuffle_;
  float* shared_;
};

template <class Kernel>
void sum_chunk_on_host(const Kernel& kernel, const Extent& extent, Index chunk, Range columns) {
  constexpr Index kSums = sums_of<Kernel>();
  const Index width = extent.columns;
  float* partials = kernel.partials + chunk * kSums * width;
  for (Index k = 0; k < kSums; ++k) {
    std::fill_n(partials + k * width + columns.first, columns.count, 0.0F);
  }
  const Index last = columns.end();
  const Index end = std::min(extent.rows, (chunk + 1) * extent.chunk_rows);
  for (Index row = chunk * extent.chunk_rows; row < end; ++row) {
    TUTTI_INDEPENDENT_ITERATIONS
    for (Index column = columns.first; column < last; ++column) {
      const auto terms = kernel(PlainCell{row, column});
      for (Index k = 0; k < kSums; ++k) partials[k * width + column] += terms[k];
    }
  }
}

template <class Kernel>
[[gnu::flatten]] void run_on_host(const void* erased, const Extent& extent, const HostWork& work) {
  // Local copies, which no store of the kernel can alias.
  const Kernel kernel = *static_cast<const Kernel*>(erased);
  const Range columns = work.columns;
  [[maybe_unused]] const Index end = columns.end();
  for (Index row = work.rows.first; row < work.rows.end(); ++row) {
    if constexpr (form_of<Kernel>() == Form::Rows) {
      alignas(Float4) HostTeam::Shared shared;
      for (Index i = columns.first; i < end; ++i) kernel(i, HostTeam(work.shuffle, shared));
    } else if constexpr (form_of<Kernel>() == Form::ColumnSums) {
      sum_chunk_on_host(kernel, extent, row, columns);
    } else if constexpr (TakesRows<Kernel>) {
      const auto work_on = kernel.row(row);
      TUTTI_INDEPENDENT_ITERATIONS
      for (Index i = columns.first; i < end; ++i) work_on(i);
    } else {
      TUTTI_INDEPENDENT_ITERATIONS
      for (Index i = columns.first; i < end; ++i) call_map(kernel, PlainCell{row, i});
    }
  }
}

}  // namespace tutti
