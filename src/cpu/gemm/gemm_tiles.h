// The innermost loops of a matrix product, each of which holds a tile of the result in registers.
#pragma once

#include <array>

#include "core/index.h"

namespace tutti::cpu {

/// The floats of a cache line.
constexpr Index kLine = 16;

/// Rows of memory that will soon be needed. A tile fetches some of them while it multiplies.
struct Ahead {
  const float* row = nullptr;
  Index rows = 0;
  Index width = 0;
  Index stride = 0;
  Index column = 0;

  /// Only while there are rows left.
  [[gnu::always_inline]] void fetch_a_line() {
    __builtin_prefetch(row + column, 0, 2);
    if (column += kLine; column < width) return;
    column = 0;
    row += stride;
    --rows;
  }
};

/// c[i, j] = Σ a[i·a_row + k·a_step] · b[k·b_step + j], added in the order of k.
struct Tile {
  const float* a;
  Index a_row, a_step;
  const float* b;
  Index b_step;
  float* c;
  Index c_row;
  Index depth;
  bool accumulate;
};

/// c[i, j] = Σ a[i·a_row + k] · b[j·b_row + k], for `columns` values of j.
struct Dots {
  const float* a;
  Index a_row;
  const float* b;
  Index b_row;
  float* c;
  Index c_row;
  Index depth;
  Index columns;
  bool accumulate;
};

/// A whole product whose b fits the cache as it lies. Its depth comes in `runs`, which lie `a_run`
/// and `b_run` apart, as the lines under a convolution's window do.
struct Strips : Tile {
  Index rows, columns;
  Index runs = 1;
  Index a_run = 0, b_run = 0;
};

constexpr Index kTileRows = 6;
constexpr Index kDotRows = 4;
constexpr Index kMostTileVectors = 4;

/// The loops for one instruction set.
struct TileSet {
  const char* name;
  Index lanes;
  Index vectors;
  /// By rows - 1 and vectors - 1.
  std::array<std::array<void (*)(const Tile&, Ahead&), kMostTileVectors>, kTileRows> tiles;
  /// By rows - 1.
  std::array<void (*)(const Dots&), kDotRows> dots;
  void (*strips)(const Strips&);
};

/// Null where the processor lacks the instructions.
const TileSet* avx2_tiles();
const TileSet* avx512_tiles();

}  // namespace tutti::cpu
