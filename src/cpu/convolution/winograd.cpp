// A block of tiles is transformed into a plane [tiles, channels] for each point, and each plane is
// multiplied by its own weights. The products' columns go a panel at a time, so that neither
// operand needs packing.
#include "cpu/convolution/winograd.h"

#include "cpu/convolution/winograd_tiles.h"
#include "cpu/gemm/gemm.h"
#include "cpu/gemm/gemm_packing.h"

namespace tutti::cpu::winograd {
namespace {

constexpr Index kPanel = 64;
/// A block is kept small for the cache, unless the weights do not fit there. It must then have
/// enough tiles to repay reading them.
constexpr Index kCachedFloats = 64 << 10;
constexpr Index kManyTiles = 144;

/// A matrix for each point of a transformed tile.
struct Planes {
  Index rows, columns;
  float* data = nullptr;

  // Odd numbers of cache lines, so that rows and planes do not compete for one set of the cache.
  Index row_stride() const { return columns <= kPanel ? columns : round_up(columns, 32) + 16; }
  Index stride() const { return round_up(rows * row_stride(), 32) + 16; }
  float* plane(Index point) const { return data + point * stride(); }
};

/// `Down` × `Across` points, for a window of `Rows` × `Columns` taps.
template <int Down, int Across, int Rows, int Columns>
class Filtering {
 public:
  static Tiles tiles_of(const Convolution& s) {
    return {{s.height, kTileHeight}, {s.width(), kTileWidth}};
  }

  /// In multiply-adds. Making a transformed weight costs about 12 of them, and a transformed
  /// value 6.
  static Index cost(const Convolution& s) {
    const Index tiles = s.batch * tiles_of(s).per_example();
    return kPoints * (s.inputs * s.outputs * (tiles + 12) + 6 * tiles * (s.inputs + s.outputs));
  }

  Filtering(Product product, const Convolution& s)
      : product_(product),
        s_(product == Product::InputGradient ? adjoint_of(s) : s),
        tiles_(s_.batch * tiles_of(s_).per_example()) {
    // The `whole` channels are transformed at once, and the `cut` ones a panel at a time.
    const bool gives_weights = product == Product::WeightGradient;
    lay_out(gives_weights ? s_.outputs : s_.inputs, gives_weights ? s_.inputs : s_.outputs);
  }

  Index room_bytes() const { return bytes_of<float>(plane_floats_ + spare_floats_); }

  void run(const float* a, const float* b, float* result, Workspace& room, Workspace& packing) {
    packing_ = &packing;
    whole_.data = static_cast<float*>(room.get(room_bytes()));
    cut_.data = whole_.plane(kPoints);
    weights_.data = cut_.plane(kPoints);
    spare_ = whole_.data + plane_floats_;
    if (product_ == Product::WeightGradient) return weight_gradient(a, b, result);
    correlate(a, b, result, product_ == Product::InputGradient);
  }

 private:
  static constexpr Index kPoints = Index{Down} * Across;
  static constexpr Index kTaps = Index{Rows} * Columns;
  static constexpr int kTileHeight = Down - Rows + 1;
  static constexpr int kTileWidth = Across - Columns + 1;

  static Convolution adjoint_of(const Convolution& s) {
    const auto back = [](const Axis& axis) {
      const Index reach = axis.span() - 1;
      return Axis{axis.windows(), axis.kernel,         1,
                  axis.dilation,  reach - axis.before, reach - axis.after};
    };
    return convolution_along(s.batch, back(s.height), back(s.width()), s.outputs, s.inputs, 1);
  }

  void lay_out(Index whole, Index cut) {
    const Index panel = std::min(kPanel, cut);
    const bool cached = kPoints * whole * cut <= kCachedFloats;
    const Index most =
        cached ? std::max<Index>(kCachedFloats / (kPoints * (whole + panel)), 24) : kManyTiles;
    block_ = round_up(ceil_div(tiles_, ceil_div(tiles_, most)), 6);
    whole_ = {block_, whole};
    cut_ = {block_, panel};
    weights_ = {whole, panel};
    // A single block needs each panel of weights only once.
    panel_floats_ = block_ >= tiles_ ? 0 : kPoints * weights_.stride();
    plane_floats_ = kPoints * (whole_.stride() + cut_.stride() + weights_.stride()) +
                    (cut - 1) / kPanel * panel_floats_;
    spare_floats_ = std::max(kTaps * whole * panel, kPoints * std::max(whole, panel));
  }

  template <class T = float>
  static Patch<T> row_of(const Planes& planes, Index row) {
    return {planes.data + row * planes.row_stride(), Across * planes.stride(), planes.stride()};
  }

  Planes weights_of(Range panel) const {
    return {weights_.rows, weights_.columns, weights_.data + panel.first / kPanel * panel_floats_};
  }

  /// About the part of a tensor that the block from `tile` on is the first to reach. Waiting for it
  /// would take as long as a narrow layer's products.
  Ahead ahead_in(const float* tensor, Index size, Index tile) const {
    const Index band = Down > 1 ? tiles_of(s_).across.tiles() : 0;
    const Index first = size / tiles_ * (tile + band);
    const Index count = std::min(size / tiles_ * block_, size - first);
    return count > 0 ? Ahead{tensor + first, 1, count} : Ahead{};
  }

  /// Calls f(i, tiles) with `tiles` at each of the next `count`, and returns what follows them.
  template <class F>
  static Tiles each_tile(Tiles tiles, Index count, F f) {
    for (Index i = 0; i < count; ++i, tiles.advance()) f(i, tiles);
    return tiles;
  }

  Tiles transform_inputs(const Tiles& first, Index count, const float* x, Range channels,
                         const Planes& to) const {
    return each_tile(first, count, [&](Index i, const Tiles& tile) {
      transform<Input<Down>, Input<Across>>(
          channels.count, tile.in_x(s_.inputs).read(x + channels.first, channels.count, spare_),
          row_of(to, i));
    });
  }

  void transform_weights(const float* w, Range panel, bool adjoint) const {
    const Index filter = kTaps * s_.inputs;
    if (!adjoint) {
      pack_columns({w + panel.first * filter, filter, true}, filter, panel.count, panel.count,
                   kLanes, spare_);
    }
    const Index apart = adjoint ? -s_.outputs : s_.inputs * panel.count;
    for (Index k = 0; k < s_.inputs; ++k) {
      const float* first = adjoint ? w + (kTaps * k + kTaps - 1) * s_.outputs + panel.first
                                   : spare_ + k * panel.count;
      transform<Evaluate<Down, Rows, true>, Evaluate<Across, Columns, true>>(
          panel.count, {first, Columns * apart, apart}, row_of(weights_of(panel), k));
    }
  }

  /// With `adjoint`, w is [inputs, taps, outputs], and is turned by half a circle.
  void correlate(const float* x, const float* w, float* y, bool adjoint) const {
    Tiles first = tiles_of(s_);
    for (Index done = 0; done < tiles_; done += block_) {
      const Index count = std::min(block_, tiles_ - done);
      const Tiles next = transform_inputs(first, count, x, {0, s_.inputs}, whole_);
      Ahead next_x = ahead_in(x, s_.input_pixels() * s_.inputs, done + count);
      Ahead next_y = ahead_in(y, s_.output_pixels() * s_.outputs, done);
      for (Index j = 0; j < s_.outputs; j += kPanel) {
        const Range panel{j, std::min(kPanel, s_.outputs - j)};
        if (done == 0) transform_weights(w, panel, adjoint);
        const Planes weights = weights_of(panel);
        for (Index point = 0; point < kPoints; ++point) {
          gemm({.m = count,
                .n = panel.count,
                .k = s_.inputs,
                .a = {whole_.plane(point), whole_.row_stride()},
                .b = {weights.plane(point), weights.row_stride()},
                .c = {cut_.plane(point), cut_.row_stride()}},
               *packing_, next_y.rows > 0 ? next_y : next_x);
        }
        each_tile(first, count, [&](Index i, const Tiles& tile) {
          tile.in_y(s_.outputs).write(y + j, panel.count, spare_, [&](const Patch<float>& to) {
            transform<Gather<Down, kTileHeight>, Gather<Across, kTileWidth>>(
                panel.count, row_of<const float>(cut_, i), to);
          });
        });
      }
      first = next;
    }
  }

  void weight_gradient(const float* x, const float* dy, float* dw) const {
    Tiles first = tiles_of(s_);
    for (Index done = 0; done < tiles_; done += block_) {
      const Index count = std::min(block_, tiles_ - done);
      const Tiles next = each_tile(first, count, [&](Index i, const Tiles& tile) {
        transform<Evaluate<Down, kTileHeight>, Evaluate<Across, kTileWidth>>(
            s_.outputs, tile.in_y(s_.outputs).read(dy, s_.outputs, spare_), row_of(whole_, i));
      });
      Ahead next_x = ahead_in(x, s_.input_pixels() * s_.inputs, done + count);
      Ahead next_y = ahead_in(dy, s_.output_pixels() * s_.outputs, done + count);
      for (Index j = 0; j < s_.inputs; j += kPanel) {
        const Range panel{j, std::min(kPanel, s_.inputs - j)};
        transform_inputs(first, count, x, panel, cut_);
        const Planes sums = weights_of(panel);
        for (Index point = 0; point < kPoints; ++point) {
          gemm({.m = s_.outputs,
                .n = panel.count,
                .k = count,
                .a = {whole_.plane(point), whole_.row_stride(), true},
                .b = {cut_.plane(point), cut_.row_stride()},
                .c = {sums.plane(point), sums.row_stride()},
                .accumulate = done > 0},
               *packing_, next_y.rows > 0 ? next_y : next_x);
        }
        if (done + count < tiles_) continue;
        for (Index row = 0; row < s_.outputs; ++row) {
          transform<Gather<Down, Rows, true>, Gather<Across, Columns, true>>(
              panel.count, row_of<const float>(sums, row),
              {dw + kTaps * row * s_.inputs + j, Columns * s_.inputs, s_.inputs});
        }
      }
      first = next;
    }
  }

  Product product_;
  Convolution s_;
  Index tiles_;
  Index block_ = 0;
  Planes whole_{}, cut_{}, weights_{};
  Index panel_floats_ = 0;
  Index plane_floats_ = 0;
  Index spare_floats_ = 0;
  /// For a tile at an edge, or a panel of weights.
  float* spare_ = nullptr;
  Workspace* packing_ = nullptr;
};

using TwoByTwo = Filtering<4, 4, 3, 3>;
using FourByFour = Filtering<6, 6, 3, 3>;
using FiveInARow = Filtering<1, 6, 1, 2>;
using FourInARow = Filtering<1, 6, 1, 3>;
using FiveByFour = Filtering<6, 6, 2, 3>;

bool is_two_strides(const Convolution& s) {
  return s.is_plain() && s.kernel == 2 * s.stride && s.length % s.stride == 0;
}

/// The same memory, seen with a stride's frames as the channels of one.
Convolution with_two_taps(const Convolution& s) {
  return {s.batch, s.length / s.stride, s.inputs * s.stride, s.outputs, 2, 1};
}

/// Gives f(the cheapest filtering for the shape).
template <class F>
auto with_filtering(Product product, const Convolution& shape, F f) {
  if (is_two_strides(shape)) return f(FiveInARow(product, with_two_taps(shape)));
  if (shape.height.kernel == 1) return f(FourInARow(product, shape));
  if (shape.height.kernel == 2) return f(FiveByFour(product, shape));
  if (TwoByTwo::cost(shape) <= FourByFour::cost(shape)) return f(TwoByTwo(product, shape));
  return f(FourByFour(product, shape));
}

}  // namespace

bool pays(const Convolution& shape) {
  const Convolution s = is_two_strides(shape) ? with_two_taps(shape) : shape;
  if (s.stride != 1 || s.height.stride != 1 || s.groups != 1 || s.inputs % kLanes != 0 ||
      s.outputs % kLanes != 0) {
    return false;
  }
  const Index direct = s.output_pixels() * s.outputs * s.filter_size();
  if (is_two_strides(shape)) return FiveInARow::cost(s) < direct;
  if (s.kernel != 3 || s.height.kernel > 3) return false;
  if (s.height.kernel == 1) return FourInARow::cost(s) < direct;
  if (s.height.kernel == 2) return FiveByFour::cost(s) < direct;
  return std::min(TwoByTwo::cost(s), FourByFour::cost(s)) < direct;
}

void run(Product product, const Convolution& shape, const float* a, const float* b, float* result,
         Workspace& room, Workspace& packing) {
  with_filtering(product, shape,
                 [&](auto filtering) { filtering.run(a, b, result, room, packing); });
}

Index room_bytes(Product product, const Convolution& shape) {
  return with_filtering(product, shape,
                        [](const auto& filtering) { return filtering.room_bytes(); });
}

}  // namespace tutti::cpu::winograd
