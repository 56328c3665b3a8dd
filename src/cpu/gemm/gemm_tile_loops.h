// The loops of gemm_tiles.h, for any width of vector. The including file defines TUTTI_TARGET, so
// that only these functions use its instructions.
#pragma once

#include <cstring>
#include <utility>

#include "cpu/gemm/gemm_strip_loops.h"

namespace tutti::cpu {

/// `Isa` has the type Vector, kVectors (a tile's width), broadcast, mul_add and add_lanes.
template <class Isa>
struct TileLoops {
  using Vector = typename Isa::Vector;
  static constexpr Index kLanes = sizeof(Vector) / sizeof(float);
  /// A struct, since an array of vectors would drop their attributes.
  struct Sum {
    Vector lanes;
  };
  template <int Rows, int Columns>
  using Sums = std::array<std::array<Sum, Columns>, Rows>;

  [[gnu::always_inline, TUTTI_TARGET]] static Vector load(const float* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof(vector));
    return vector;
  }

  template <int Rows, int Vectors>
  [[gnu::always_inline, TUTTI_TARGET]] static void step(Sums<Rows, Vectors>& sums, const float* a,
                                                        Index a_row, const float* b) {
    std::array<Sum, Vectors> right;
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) right[j].lanes = load(b + j * kLanes);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const Vector left = Isa::broadcast(a[i * a_row]);
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        sums[i][j].lanes = Isa::mul_add(left, right[j].lanes, sums[i][j].lanes);
      }
    }
  }

  template <int Rows, int Vectors>
  [[TUTTI_TARGET]] static void tile(const Tile& t, Ahead& wanted) {
    Sums<Rows, Vectors> sums;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        sums[i][j].lanes = Vector{};
        __builtin_prefetch(t.c + i * t.c_row + j * kLanes, 1);
      }
    }
    Ahead ahead = wanted;
    const float* a = t.a;
    const float* b = t.b;
    Index left = t.depth;
    for (; left >= 2 && ahead.rows > 0; left -= 2) {
      ahead.fetch_a_line();
#pragma GCC unroll 2
      for (int k = 0; k < 2; ++k, a += t.a_step, b += t.b_step) {
        step<Rows, Vectors>(sums, a, t.a_row, b);
      }
    }
    wanted = ahead;
#pragma GCC unroll 4
    for (; left > 0; --left, a += t.a_step, b += t.b_step) step<Rows, Vectors>(sums, a, t.a_row, b);

    const Tile own = t;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        float* c = own.c + i * own.c_row + j * kLanes;
        const Vector sum = own.accumulate ? load(c) + sums[i][j].lanes : sums[i][j].lanes;
        std::memcpy(c, &sum, sizeof(sum));
      }
    }
  }

  template <int Rows, int Columns>
  [[gnu::always_inline, TUTTI_TARGET]] static void dot_tile(const Dots& d, Index column) {
    Sums<Rows, Columns> sums{};
    const float* b = d.b + column * d.b_row;
    const Index whole = d.depth / kLanes * kLanes;
    for (Index k = 0; k < whole; k += kLanes) {
#pragma GCC unroll 4
      for (int j = 0; j < Columns; ++j) {
        __builtin_prefetch(b + (Columns + j) * d.b_row + k);
        const Vector right = load(b + j * d.b_row + k);
#pragma GCC unroll 4
        for (int i = 0; i < Rows; ++i) {
          sums[i][j].lanes = Isa::mul_add(load(d.a + i * d.a_row + k), right, sums[i][j].lanes);
        }
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Columns; ++j) {
        float sum = Isa::add_lanes(sums[i][j].lanes);
        for (Index k = whole; k < d.depth; ++k) sum += d.a[i * d.a_row + k] * b[j * d.b_row + k];
        float& c = d.c[i * d.c_row + column + j];
        c = d.accumulate ? c + sum : sum;
      }
    }
  }

  template <int Rows>
  [[TUTTI_TARGET]] static void dots(const Dots& d) {
    Index column = 0;
    for (; column + Isa::kVectors <= d.columns; column += Isa::kVectors) {
      dot_tile<Rows, Isa::kVectors>(d, column);
    }
    for (; column < d.columns; ++column) dot_tile<Rows, 1>(d, column);
  }

  template <int Rows, int... Vectors>
  static constexpr auto tiles_of(std::integer_sequence<int, Vectors...> /*widths*/) {
    return decltype(TileSet::tiles)::value_type{&tile<Rows, Vectors + 1>...};
  }

  static constexpr TileSet set(const char* name) {
    constexpr std::make_integer_sequence<int, Isa::kVectors> kWidths;
    return {name,
            kLanes,
            Isa::kVectors,
            {tiles_of<1>(kWidths), tiles_of<2>(kWidths), tiles_of<3>(kWidths), tiles_of<4>(kWidths),
             tiles_of<5>(kWidths), tiles_of<6>(kWidths)},
            {&dots<1>, &dots<2>, &dots<3>, &dots<4>},
            &StripLoops<Isa>::run};
  }
};

}  // namespace tutti::cpu
