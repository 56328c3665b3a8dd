// Narrow products, in strips of a few vectors. Columns that fill no whole vector need neither masks
// nor padding: the last vector overlaps the one before it. As for gemm_tile_loops.h, the including
// file defines TUTTI_TARGET.
#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/gemm/gemm_tiles.h"

namespace tutti::cpu {

/// `Isa` has the type Vector, kStripVectors, kSums (the registers that can hold sums), broadcast
/// and mul_add. Its `narrower` takes fewer columns than a vector has.
template <class Isa>
struct StripLoops {
  using Vector = typename Isa::Vector;
  static constexpr Index kLanes = sizeof(Vector) / sizeof(Isa::broadcast(0)[0]);
  struct Sum {
    Vector lanes;
  };

  [[gnu::always_inline, TUTTI_TARGET]] static Vector load(const float* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof(vector));
    return vector;
  }

  /// `last` is the column of the last vector.
  template <int Rows, int Vectors>
  [[gnu::always_inline, TUTTI_TARGET]] static void tile(const Strips& s, const float* first_a,
                                                        const float* first_b, float* c,
                                                        Index last) {
    const auto place = [last](int j) { return j + 1 == Vectors && j > 0 ? last : j * kLanes; };
    std::array<std::array<Sum, Vectors>, Rows> sums{};
    for (Index run = 0; run < s.runs; ++run) {
      const float* a = first_a + run * s.a_run;
      const float* b = first_b + run * s.b_run;
#pragma GCC unroll 2
      for (Index left = s.depth; left > 0; --left, a += s.a_step, b += s.b_step) {
        std::array<Sum, Vectors> right;
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) right[j].lanes = load(b + place(j));
#pragma GCC unroll 8
        for (int i = 0; i < Rows; ++i) {
          const Vector factor = Isa::broadcast(a[i * s.a_row]);
#pragma GCC unroll 4
          for (int j = 0; j < Vectors; ++j)
            sums[i][j].lanes = Isa::mul_add(factor, right[j].lanes, sums[i][j].lanes);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i, c += s.c_row) {
      // All loads come before any store, since two vectors may share columns.
      if (s.accumulate) {
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) sums[i][j].lanes += load(c + place(j));
      }
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        const Vector sum = sums[i][j].lanes;
        std::memcpy(c + place(j), &sum, sizeof(sum));
      }
    }
  }

  template <int Vectors, int Rows = std::min(8, Isa::kSums / Vectors)>
  [[gnu::noinline, TUTTI_TARGET]] static void strip(const Strips& given, Range rows,
                                                    Range columns) {
    const Strips s = given;
    for (; rows.count >= Rows; rows.first += Rows, rows.count -= Rows) {
      tile<Rows, Vectors>(s, s.a + rows.first * s.a_row, s.b + columns.first,
                          s.c + rows.first * s.c_row + columns.first, columns.count - kLanes);
    }
    if constexpr (Rows > 1) {
      if (rows.count > 0) strip<Vectors, Rows / 2>(given, rows, columns);
    }
  }

  template <int Most = Isa::kStripVectors>
  [[TUTTI_TARGET]] static void strip_of(Index vectors, const Strips& s, Range rows, Range columns) {
    if constexpr (Most > 1) {
      if (vectors < Most) return strip_of<Most - 1>(vectors, s, rows, columns);
    }
    strip<Most>(s, rows, columns);
  }

  [[TUTTI_TARGET]] static void run(const Strips& s) {
    if constexpr (kLanes > 1) {
      if (s.columns < kLanes) return Isa::narrower(s);
    }
    constexpr Index kMost = Isa::kStripVectors;
    // Whole tiles of every height, whose rows of a stay in the cache for all strips.
    constexpr Index kRows = 48;
    for (Index row = 0; row < s.rows; row += kRows) {
      for (Index column = 0; column < s.columns;) {
        const Index left = ceil_div(s.columns - column, kLanes);
        // The last strip must have a vector for its last one to overlap.
        const Index vectors = left == kMost + 1 ? kMost - 1 : std::min(left, kMost);
        const Range columns{column, std::min(vectors * kLanes, s.columns - column)};
        strip_of(vectors, s, {row, std::min(kRows, s.rows - row)}, columns);
        column = columns.end();
      }
    }
  }
};

}  // namespace tutti::cpu
