// Cuts the output of a convolution at stride 1 into tiles, and finds each one's pixels.
#pragma once

#include <algorithm>

#include "cpu/convolution/winograd_transforms.h"
#include "device/problems.h"

namespace tutti::cpu::winograd {

/// One axis in tiles of `size` windows. With dilation d, a tile's windows lie d apart.
struct TiledAxis {
  Axis axis;
  Index size;
  Index windows = axis.windows();
  /// The first window of the tile at hand.
  Index window = 0;

  Index tiles() const {
    const Index round = size * axis.dilation;
    return windows / round * axis.dilation + std::min(windows % round, axis.dilation);
  }

  /// Returns false when it starts again.
  bool advance() {
    ++window;
    if (axis.dilation == 1 || window % axis.dilation == 0) window += (size - 1) * axis.dilation;
    if (window >= windows) window = 0;
    return window != 0;
  }
};

/// A tile's pixels in x or in y, some of which may lie past an edge.
struct Footprint {
  struct Side {
    Index first, count, apart, length;
    bool is_inside() const { return first >= 0 && first + (count - 1) * apart < length; }
    bool holds(Index i) const { return first + i * apart >= 0 && first + i * apart < length; }
  };
  Index example;
  Side down, across;
  Index channels;

  bool is_inside() const { return down.is_inside() && across.is_inside(); }
  Index offset(Index row, Index column) const {
    const Index line = example * down.length + down.first + row * down.apart;
    return (line * across.length + across.first + column * across.apart) * channels;
  }

  template <class T>
  Patch<T> in(T* images) const {
    return {images + offset(0, 0), down.apart * across.length * channels, across.apart * channels};
  }
  template <class T>
  Patch<T> copied(T* spare, Index width) const {
    return {spare, across.count * width, width};
  }

  /// `width` channels from `images` on. At an edge they are copied to `spare`, among zeros.
  Patch<const float> read(const float* images, Index width, float* spare) const {
    if (is_inside()) return in(images);
    for (Index i = 0; i < down.count; ++i) {
      for (Index j = 0; j < across.count; ++j) {
        float* to = copied(spare, width).at(i, j);
        if (down.holds(i) && across.holds(j)) {
          std::copy_n(images + offset(i, j), width, to);
        } else {
          std::fill_n(to, width, 0.0F);
        }
      }
    }
    return copied<const float>(spare, width);
  }

  /// Calls `fill` with where the pixels are to go.
  template <class Fill>
  void write(float* images, Index width, float* spare, Fill fill) const {
    if (is_inside()) return fill(in(images));
    fill(copied(spare, width));
    for (Index i = 0; i < down.count && down.holds(i); ++i) {
      for (Index j = 0; j < across.count && across.holds(j); ++j) {
        std::copy_n(copied(spare, width).at(i, j), width, images + offset(i, j));
      }
    }
  }
};

/// Walks over the tiles of a batch.
struct Tiles {
  TiledAxis down, across;
  Index example = 0;

  Index per_example() const { return down.tiles() * across.tiles(); }
  void advance() {
    if (!across.advance() && !down.advance()) ++example;
  }

  Footprint in_x(Index channels) const {
    const auto side = [](const TiledAxis& a) {
      return Footprint::Side{a.window - a.axis.before, a.size + a.axis.kernel - 1, a.axis.dilation,
                             a.axis.length};
    };
    return {example, side(down), side(across), channels};
  }
  Footprint in_y(Index channels) const {
    const auto side = [](const TiledAxis& a) {
      return Footprint::Side{a.window, a.size, a.axis.dilation, a.windows};
    };
    return {example, side(down), side(across), channels};
  }
};

}  // namespace tutti::cpu::winograd
