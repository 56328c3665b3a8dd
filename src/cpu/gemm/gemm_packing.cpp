#include "cpu/gemm/gemm_packing.h"

#include <algorithm>
#include <cstring>

#include "cpu/gemm/gemm_tiles.h"

namespace tutti::cpu {
namespace {

constexpr Index kEight = 8;
using Eight [[gnu::vector_size(kEight * sizeof(float))]] = float;

void transpose_square(const float* from, Index from_stride, float* to, Index to_stride) {
  struct Row {
    Eight lanes;
  };
  std::array<Row, kEight> rows;
  std::array<Row, kEight> mixed;
#pragma GCC unroll 8
  for (Index i = 0; i < kEight; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(Row));
#pragma GCC unroll 4
  for (Index i = 0; i < kEight; i += 2) {
    const Eight a = rows[i].lanes;
    const Eight b = rows[i + 1].lanes;
    mixed[i].lanes = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    mixed[i + 1].lanes = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 4
  for (const Index i : {0, 1, 4, 5}) {
    const Eight a = mixed[i].lanes;
    const Eight b = mixed[i + 2].lanes;
    rows[i + i % 2].lanes = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[i + i % 2 + 1].lanes = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma GCC unroll 4
  for (Index i = 0; i < 4; ++i) {
    const Eight a = rows[i].lanes;
    const Eight b = rows[i + 4].lanes;
    const Eight low = __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
    const Eight high = __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
    std::memcpy(to + i * to_stride, &low, sizeof(low));
    std::memcpy(to + (i + 4) * to_stride, &high, sizeof(high));
  }
}

/// Copies one row into the same row of each panel.
void deal_out(const float* row, Index columns, Index width, float* to, Index depth) {
  for (Index first = 0; first < columns; first += width) {
    const Index count = std::min(width, columns - first);
    for (Index j = 0; j < count; j += kEight) {
      std::memcpy(to + first * depth + j, row + first + j, sizeof(Eight));
    }
  }
}

}  // namespace

void pack_columns(const Matrix<const float>& b, Index depth, Index columns, Index width,
                  Index lanes, float* panels) {
  const float* from = b.data;
  const Index stride = b.stride;
  const auto top_of = [&](Index column) {
    return panels + column / width * width * depth + column % width;
  };
  const Index whole = columns / kEight * kEight;
  const Index done = b.transposed ? depth / kEight * kEight : depth;
  if (b.transposed) {
    for (Index j = 0; j < whole; j += kEight) {
      float* to = top_of(j);
      for (Index k = 0; k < done; k += kEight) {
        transpose_square(from + j * stride + k, stride, to + k * width, width);
      }
    }
  } else {
    for (Index k = 0; k < depth; ++k) {
      deal_out(from + k * stride, whole, width, panels + k * width, depth);
    }
  }
  for (Index j = done == depth ? whole : 0; j < round_up(columns, lanes); ++j) {
    float* to = top_of(j);
    for (Index k = j < whole ? done : 0; k < depth; ++k) {
      to[k * width] = j >= columns ? 0 : from[b.transposed ? j * stride + k : k * stride + j];
    }
  }
}

void pack_rows(const Matrix<const float>& a, Index depth, Index rows, float* panels) {
  const float* from = a.data;
  const Index stride = a.stride;
  const Index whole = rows / kTileRows * kTileRows;
  for (Index first = 0; first < depth; first += kEight) {
    const Index end = std::min(depth, first + kEight);
    for (Index i = 0; i < whole; i += kTileRows) {
      for (Index k = first; k < end; ++k) {
        std::memcpy(panels + i * depth + k * kTileRows, from + k * stride + i,
                    bytes_of<float>(kTileRows));
      }
    }
    for (Index k = first; k < end; ++k) {
      for (Index i = whole; i < rows; ++i) {
        panels[whole * (depth - 1) + k * kTileRows + i] = from[k * stride + i];
      }
    }
  }
}

void transpose(const Matrix<const float>& from, Index rows, Index columns,
               const Matrix<float>& to) {
  if (std::min(rows, columns) < kEight) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j)
        to.data[j * to.stride + i] = from.data[i * from.stride + j];
    }
    return;
  }
  // The last squares overlap those before them.
  for (Index i = 0; i < rows; i += kEight) {
    const Index row = std::min(i, rows - kEight);
    for (Index j = 0; j < columns; j += kEight) {
      const Index column = std::min(j, columns - kEight);
      transpose_square(from.data + row * from.stride + column, from.stride,
                       to.data + column * to.stride + row, to.stride);
    }
  }
}

}  // namespace tutti::cpu
