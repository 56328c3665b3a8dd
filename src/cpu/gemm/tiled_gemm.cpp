// A block of b stays in the second-level cache while the rows of a pass it, six at a time.
#include "cpu/gemm/tiled_gemm.h"

#include <algorithm>

#include "cpu/gemm/gemm_packing.h"

namespace tutti::cpu {
namespace {

/// A block of b has at most this many rows, and this many values.
constexpr Index kDepth = 256;
constexpr Index kBlockFloats = 64 << 10;
/// Rows that lie no further apart than this share no sets of a cache, and need no packing.
constexpr Index kNearStride = 192;
/// How many distant rows are read side by side, when b is used too little to repay packing.
constexpr Index kFewDepth = 16;
constexpr Index kMostPackedRows = 1536;
constexpr Index kFewRows = 8;
constexpr Index kGradientDepth = 64;

template <class T>
Matrix<T> from(const Matrix<T>& matrix, Index row, Index column) {
  const Index offset =
      matrix.transposed ? column * matrix.stride + row : row * matrix.stride + column;
  return {matrix.data + offset, matrix.stride, matrix.transposed};
}

Ahead lines_of(const Matrix<const float>& matrix, Range rows, Range columns) {
  if (rows.count <= 0 || columns.count <= 0) return {};
  const float* first = from(matrix, rows.first, columns.first).data;
  if (matrix.transposed) std::swap(rows, columns);
  return {first, rows.count, columns.count, matrix.stride};
}

/// The size of the fewest equal pieces of at most `most`, in whole `units`.
Index even_piece(Index size, Index most, Index unit) {
  return size <= most ? size : round_up(ceil_div(size, ceil_div(size, most)), unit);
}

Range piece_at(Index first, Index piece, Index size) {
  return {first, std::min(piece, size - first)};
}

class TiledProduct {
 public:
  TiledProduct(const Gemm& g, const TileSet& set, Workspace& packing)
      : g_(g), set_(set), width_(set.lanes * set.vectors) {
    const bool plain_b = !g.b.transposed && g.n % set.lanes == 0;
    const bool streams = plain_b && g.m <= kFewRows;
    packs_a_ = g.a.transposed && g.a.stride > kNearStride && g.n > width_;
    packs_b_ = !streams && !(plain_b && g.b.stride <= kNearStride);
    depth_ = even_piece(g.k, streams && g.b.stride > kNearStride ? kFewDepth : kDepth, 8);
    columns_ = even_piece(g.n, kBlockFloats / depth_ / width_ * width_, width_);
    packed_b_ = static_cast<float*>(packing.get(bytes_of<float>(
        depth_ * (round_up(columns_, width_) + (packs_a_ ? round_up(g.m, kTileRows) : 0)))));
    packed_a_ = packed_b_ + depth_ * round_up(columns_, width_);
  }

  void run(Ahead& wanted) const {
    for (Index k = 0; k < g_.k; k += depth_) {
      const Range depth = piece_at(k, depth_, g_.k);
      if (packs_a_) pack_rows(from(g_.a, 0, k), depth.count, g_.m, packed_a_);
      for (Index j = 0; j < g_.n; j += columns_) {
        run_block(depth, piece_at(j, columns_, g_.n), wanted);
      }
    }
  }

 private:
  /// A tile without its pointers.
  Tile steps_for(Range depth) const {
    const Index a_step = g_.a.transposed ? g_.a.stride : 1;
    return {.a_row = g_.a.transposed ? 1 : g_.a.stride,
            .a_step = packs_a_ ? kTileRows : a_step,
            .b_step = packs_b_ ? width_ : g_.b.stride,
            .c_row = g_.c.stride,
            .depth = depth.count,
            .accumulate = g_.accumulate || depth.first > 0};
  }

  void run_block(Range depth, Range columns, Ahead& wanted) const {
    const Matrix<const float> b = from(g_.b, depth.first, columns.first);
    if (packs_b_) pack_columns(b, depth.count, columns.count, width_, set_.lanes, packed_b_);
    const bool wraps = columns.end() == g_.n;
    const Range next_depth = wraps ? piece_at(depth.end(), depth_, g_.k) : depth;
    Ahead next_b = lines_of(g_.b, next_depth, piece_at(wraps ? 0 : columns.end(), columns_, g_.n));
    Ahead next_a = g_.a.transposed && wraps ? lines_of(g_.a, {0, g_.m}, next_depth) : Ahead{};
    Tile tile = steps_for(depth);
    for (Index i = 0; i < g_.m; i += kTileRows) {
      const Index rows = std::min(kTileRows, g_.m - i);
      tile.a = packs_a_ ? packed_a_ + i * depth.count : from(g_.a, i, depth.first).data;
      if (!g_.a.transposed) {
        next_a = lines_of(g_.a, piece_at(i + 2 * kTileRows, kTileRows, g_.m), depth);
      }
      // Any sooner, the next block would push this one out of the cache.
      const bool near_the_end = g_.m - i <= 96;
      for (Index j = 0; j < columns.count; j += width_) {
        tile.b = packs_b_ ? packed_b_ + j * depth.count : b.data + j;
        tile.c = g_.c.data + i * g_.c.stride + columns.first + j;
        Ahead& ahead =
            wanted.rows > 0 ? wanted : (next_a.rows == 0 && near_the_end ? next_b : next_a);
        run_tile(tile, rows, std::min(width_, columns.count - j), ahead);
      }
    }
  }

  void run_tile(const Tile& tile, Index rows, Index columns, Ahead& ahead) const {
    if (columns == width_) return set_.tiles[rows - 1][set_.vectors - 1](tile, ahead);
    const int vectors = static_cast<int>(columns - 1) / static_cast<int>(set_.lanes) + 1;
    const auto loop = set_.tiles[rows - 1][vectors - 1];
    if (vectors * set_.lanes == columns) return loop(tile, ahead);
    std::array<float, kTileRows * kMostTileVectors * kLine> spare;
    Tile wider = tile;
    wider.c = spare.data();
    wider.c_row = width_;
    wider.accumulate = false;
    loop(wider, ahead);
    for (Index i = 0; i < rows; ++i) {
      float* c = tile.c + i * tile.c_row;
      for (Index j = 0; j < columns; ++j) {
        c[j] = (tile.accumulate ? c[j] : 0) + spare[i * width_ + j];
      }
    }
  }

  const Gemm& g_;
  const TileSet& set_;
  Index width_;
  bool packs_a_, packs_b_;
  Index depth_, columns_;
  float* packed_a_;
  float* packed_b_;
};

/// Strips win where a product is too shallow to repay fetching ahead, or fills no whole vectors.
bool suits_strips(const Gemm& g, const TileSet& set) {
  const bool narrow = std::max(g.n, g.b.transposed ? 0 : g.b.stride) <= kNearStride &&
                      (g.a.transposed ? g.m : g.k) <= kNearStride;
  return narrow && (g.n % set.lanes != 0 || g.k < 32);
}

void run_strips(const Gemm& g, const TileSet& set, Workspace& packing) {
  Matrix<const float> b = g.b;
  if (b.transposed) {
    const Index stride = round_up(g.n, set.lanes);
    auto* copy = static_cast<float*>(packing.get(bytes_of<float>(g.k * stride)));
    transpose(b, g.n, g.k, {copy, stride});
    b = {copy, stride};
  }
  // Both operands of a weight's gradient are long, so they pass through the cache in pieces.
  const Index piece = g.a.transposed ? kGradientDepth : g.k;
  for (Index k = 0; k < g.k; k += piece) {
    set.strips({{.a = from(g.a, 0, k).data,
                 .a_row = g.a.transposed ? 1 : g.a.stride,
                 .a_step = g.a.transposed ? g.a.stride : 1,
                 .b = from(b, k, 0).data,
                 .b_step = b.stride,
                 .c = g.c.data,
                 .c_row = g.c.stride,
                 .depth = std::min(piece, g.k - k),
                 .accumulate = g.accumulate || k > 0},
                g.m,
                g.n});
  }
}

/// With so few rows, b is read once as it lies.
void run_dots(const Gemm& g, const TileSet& set) {
  const Index piece = g.m <= kDotRows ? g.n : 4 * kMostTileVectors;
  for (Index j = 0; j < g.n; j += piece) {
    for (Index i = 0; i < g.m; i += kDotRows) {
      set.dots[std::min(kDotRows, g.m - i) - 1](
          {from(g.a, i, 0).data, g.a.stride, from(g.b, 0, j).data, g.b.stride, from(g.c, i, j).data,
           g.c.stride, g.k, std::min(piece, g.n - j), g.accumulate});
    }
  }
}

}  // namespace

void tiled_gemm(const Gemm& product, const TileSet& set, Workspace& packing, Ahead& wanted) {
  const Gemm& g = product;
  const bool few_rows = g.m <= 2 * kFewRows && g.b.transposed && !g.a.transposed && g.k >= 64;
  // Dots also give the zeros of an empty sum.
  if (few_rows || g.k == 0 || g.n == 0) return run_dots(g, set);
  if (suits_strips(g, set) && wanted.rows == 0) return run_strips(g, set, packing);
  const Index piece = g.a.transposed ? even_piece(g.m, kMostPackedRows, kTileRows) : g.m;
  for (Index i = 0; i < g.m; i += piece) {
    TiledProduct(
        {std::min(piece, g.m - i), g.n, g.k, from(g.a, i, 0), g.b, from(g.c, i, 0), g.accumulate},
        set, packing)
        .run(wanted);
  }
}

}  // namespace tutti::cpu
