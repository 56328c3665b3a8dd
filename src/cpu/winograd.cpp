// The output is cut into tiles of 2×2 pixels, each made from 4×4 of the input. A block of tiles is
// transformed into 16 planes [tiles, channels], and each plane is multiplied by its own weights.
#include "cpu/winograd.h"

#include <algorithm>

#include "cpu/gemm.h"
#include "cpu/winograd_transforms.h"

namespace tutti::cpu::winograd {
namespace {

constexpr Index kPoints = 16;
/// A block is kept small for the caches, unless that leaves too few tiles to repay reading the
/// weights.
constexpr Index kBlockFloats = Index{256} << 10;
constexpr Index kLeastTiles = 256;

/// The first of a tile's two windows. With dilation d, windows d apart share their inputs.
Index next_tile(const Axis& axis, Index window) {
  ++window;
  return axis.dilation == 1 || window % axis.dilation == 0 ? window + axis.dilation : window;
}

Index tiles_along(const Axis& axis) {
  const Index pair = 2 * axis.dilation;
  return axis.windows() / pair * axis.dilation + std::min(axis.windows() % pair, axis.dilation);
}

/// Walks over the tiles of a batch.
class Tiles {
 public:
  explicit Tiles(const Convolution& shape)
      : down_(shape.height),
        across_(shape.width()),
        rows_(down_.windows()),
        columns_(across_.windows()) {}

  void advance() {
    if (column_ = next_tile(across_, column_); column_ < columns_) return;
    column_ = 0;
    if (row_ = next_tile(down_, row_); row_ < rows_) return;
    row_ = 0;
    ++example_;
  }

  /// The tile's pixels in x and in y. Those past an edge are `outside`.
  std::array<const float*, 16> in_x(const float* x, Index channels, const float* outside) const {
    return square<4>(x, down_.length, across_.length, row_ - down_.before, column_ - across_.before,
                     channels, outside);
  }
  template <class T>
  std::array<T*, 4> in_y(T* y, Index channels, T* outside) const {
    return square<2>(y, rows_, columns_, row_, column_, channels, outside);
  }

 private:
  template <std::size_t N, class T>
  std::array<T*, N * N> square(T* images, Index height, Index width, Index top, Index left,
                               Index channels, T* outside) const {
    std::array<T*, N * N> pixels;
    for (Index i = 0; i < Index{N}; ++i) {
      const Index row = top + i * down_.dilation;
      for (Index j = 0; j < Index{N}; ++j) {
        const Index column = left + j * across_.dilation;
        const bool inside = row >= 0 && row < height && column >= 0 && column < width;
        pixels[i * N + j] =
            inside ? images + ((example_ * height + row) * width + column) * channels : outside;
      }
    }
    return pixels;
  }

  Axis down_, across_;
  Index rows_, columns_;
  Index example_ = 0, row_ = 0, column_ = 0;
};

/// 16 matrices, one for each point of a transformed tile.
struct Planes {
  Index rows, columns;
  float* data = nullptr;

  /// An odd number of cache lines, so that the planes do not compete for one set of the cache.
  Index stride() const { return round_up(rows * columns, 32) + 16; }
  Index size() const { return kPoints * stride(); }
  float* plane(Index point) const { return data + point * stride(); }
  auto row(Index index) const {
    return [first = data + index * columns, apart = stride()](Index point) {
      return first + point * apart;
    };
  }
};

struct Memory {
  Index tiles;
  Index block;
  Planes x, y, w;
  /// One pixel each: what the padding reads, and where outputs past the edge go.
  float* zeros;
  float* discarded;
};

Memory lay_out(const Convolution& s, Index w_rows, Index w_columns, Workspace& workspace) {
  const Index tiles = s.batch * tiles_along(s.height) * tiles_along(s.width());
  const Index most = std::max(kBlockFloats / (kPoints * (s.inputs + s.outputs)), kLeastTiles);
  const Index block = ceil_div(tiles, ceil_div(tiles, most));
  Memory m{tiles, block, {block, s.inputs}, {block, s.outputs}, {w_rows, w_columns}};
  const Index pixel = std::max(s.inputs, s.outputs);
  m.x.data = static_cast<float*>(
      workspace.get(bytes_of<float>(m.x.size() + m.y.size() + m.w.size() + 2 * pixel)));
  m.y.data = m.x.data + m.x.size();
  m.w.data = m.y.data + m.y.size();
  m.zeros = m.w.data + m.w.size();
  m.discarded = std::fill_n(m.zeros, pixel, 0.0F);
  return m;
}

template <class Pixels>
auto each_of(const Pixels& pixels) {
  return [&pixels](std::size_t point) { return pixels[point]; };
}

[[gnu::flatten]] void transform_inputs(Tiles tiles, Index count, const float* x, const Memory m) {
  for (Index i = 0; i < count; ++i, tiles.advance()) {
    transform(input, m.x.columns, each_of(tiles.in_x(x, m.x.columns, m.zeros)), m.x.row(i));
  }
}

/// With `adjoint`, w is [inputs, 3, 3, outputs], and is turned by half a circle.
[[gnu::flatten]] void correlate(const Convolution& s, const float* x, const float* w, float* y,
                                bool adjoint, Workspace& workspace) {
  const Memory m =
      lay_out(s, adjoint ? s.inputs : s.outputs, adjoint ? s.outputs : s.inputs, workspace);
  for (Index row = 0; row < m.w.rows; ++row) {
    const auto taps = [&](Index tap) {
      return w + (9 * row + (adjoint ? 8 - tap : tap)) * m.w.columns;
    };
    transform(filter, m.w.columns, taps, m.w.row(row));
  }
  Tiles tiles(s);
  for (Index done = 0; done < m.tiles; done += m.block) {
    const Index count = std::min(m.block, m.tiles - done);
    transform_inputs(tiles, count, x, m);
    for (Index point = 0; point < kPoints; ++point) {
      gemm({.m = count,
            .n = s.outputs,
            .k = s.inputs,
            .a = {m.x.plane(point), s.inputs},
            .b = {m.w.plane(point), m.w.columns, !adjoint},
            .c = {m.y.plane(point), s.outputs}});
    }
    for (Index i = 0; i < count; ++i, tiles.advance()) {
      transform(output, m.y.columns, m.y.row(i), each_of(tiles.in_y(y, m.y.columns, m.discarded)));
    }
  }
}

void input_gradient(const Convolution& shape, const float* dy, const float* w, float* dx,
                    Workspace& workspace) {
  const auto back = [](const Axis& a) {
    return Axis{a.windows(), 3, 1, a.dilation, 2 * a.dilation - a.before, 2 * a.dilation - a.after};
  };
  correlate(convolution_along(shape.batch, back(shape.height), back(shape.width()), shape.outputs,
                              shape.inputs, 1),
            dy, w, dx, true, workspace);
}

[[gnu::flatten]] void weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                      float* dw, Workspace& workspace) {
  const Memory m = lay_out(shape, shape.outputs, shape.inputs, workspace);
  Tiles tiles(shape);
  for (Index done = 0; done < m.tiles; done += m.block) {
    const Index count = std::min(m.block, m.tiles - done);
    transform_inputs(tiles, count, x, m);
    for (Index i = 0; i < count; ++i, tiles.advance()) {
      transform(output_adjoint, m.y.columns,
                each_of(tiles.in_y<const float>(dy, m.y.columns, m.zeros)), m.y.row(i));
    }
    for (Index point = 0; point < kPoints; ++point) {
      gemm({.m = shape.outputs,
            .n = shape.inputs,
            .k = count,
            .a = {m.y.plane(point), shape.outputs, true},
            .b = {m.x.plane(point), shape.inputs},
            .c = {m.w.plane(point), shape.inputs},
            .accumulate = done > 0});
    }
  }
  for (Index row = 0; row < m.w.rows; ++row) {
    transform(filter_adjoint, m.w.columns, m.w.row(row),
              [&](Index tap) { return dw + (9 * row + tap) * m.w.columns; });
  }
}

}  // namespace

bool takes(const Convolution& s) {
  return s.kernel == 3 && s.height.kernel == 3 && s.stride == 1 && s.height.stride == 1 &&
         s.groups == 1 && s.inputs % kLanes == 0 && s.outputs % kLanes == 0;
}

void run(Product product, const Convolution& shape, const float* a, const float* b, float* result,
         Workspace& workspace) {
  if (product == Product::Output) return correlate(shape, a, b, result, false, workspace);
  if (product == Product::InputGradient) return input_gradient(shape, a, b, result, workspace);
  weight_gradient(shape, a, b, result, workspace);
}

}  // namespace tutti::cpu::winograd
