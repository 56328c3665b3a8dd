// Groups are worked as one filter with zeros between them. For the input's gradient, the places of
// one stride are taken as the channels of one output, which makes it a correlation at stride 1.
// Where those are too few for a vector, one output has the places of several strides.
#include "cpu/convolution/direct.h"

#include <algorithm>

#include "core/heartbeat.h"
#include "cpu/gemm/gemm.h"
#include "cpu/gemm/gemm_packing.h"

namespace tutti::cpu::direct {
namespace {

constexpr Index kMostGroups = 4;
constexpr Index kMostFilterFloats = 32 << 10;
/// The windows of a long line go in pieces that stay in the cache.
constexpr Index kPiece = 144;

/// What is slid over: x, or for the input's gradient dy.
struct Correlation {
  Axis down, across;
  Index channels;
  /// The values that one window gives.
  Index width;
  /// The lines of the result, and the windows in each.
  Index lines, windows;

  Index depth() const { return across.kernel * channels; }
  Index filter_floats() const { return down.kernel * depth() * width; }
  Index line_floats(Index count = kPiece) const {
    return (count - 1) * across.stride * channels + depth();
  }
  Index room_floats() const {
    return round_up(filter_floats(), kLine) + down.kernel * line_floats() + kPiece * width;
  }
};

Correlation correlation_of(const ConvolutionPass& pass) {
  const Convolution& s = pass.shape;
  if (pass.product != Product::InputGradient)
    return {s.height, s.width(), s.inputs, s.outputs, s.height.windows(), s.output_length()};
  const Index taps = ceil_div(s.kernel, s.stride);
  const Axis& h = s.height;
  const auto spanning = [&](Index strides) -> Correlation {
    return {{h.windows(), h.kernel, 1, h.dilation, h.span() - 1 - h.before},
            {s.output_length(), taps + strides - 1, strides, 1, taps - 1 - s.before / s.stride},
            s.outputs,
            strides * s.stride * s.inputs,
            h.length,
            ceil_div(s.before % s.stride + s.length, strides * s.stride)};
  };
  const Correlation wide = spanning(s.stride * s.inputs <= 2 ? 8 / (s.stride * s.inputs) : 1);
  return wide.filter_floats() <= kMostFilterFloats ? wide : spanning(1);
}

class Lines {
 public:
  Lines(const ConvolutionPass& pass, Workspace& room)
      : s_(pass.shape),
        c_(correlation_of(pass)),
        filter_(static_cast<float*>(room.get(bytes_of<float>(c_.room_floats())))),
        padded_(filter_ + round_up(c_.filter_floats(), kLine)),
        spare_(padded_ + c_.down.kernel * c_.line_floats()) {}

  void output(const float* x, const float* w, float* y) const {
    if (s_.groups == 1) {
      transpose({w, s_.filter_size()}, s_.outputs, s_.filter_size(), {filter_, s_.outputs});
    } else {
      clear_filter();
      each_run([&](Index o, Index down, Index across, Range inputs, Index stored) {
        float* to = filter_ + ((down * s_.kernel + across) * s_.inputs + inputs.first) * c_.width;
        for (Index i = 0; i < inputs.count; ++i) to[i * c_.width + o] = w[stored + i];
      });
    }
    each_piece(x, [&](Index line, Range windows) {
      correlate(windows.count, y + (line * c_.windows + windows.first) * c_.width);
    });
  }

  void input_gradient(const float* dy, const float* w, float* dx) const {
    clear_filter();
    each_run([&](Index o, Index down, Index across, Range inputs, Index stored) {
      const Index first = (c_.down.kernel - down) * c_.across.kernel - c_.across.stride;
      for (Index stride = 0; stride < c_.across.stride; ++stride) {
        const Index tap = first + stride - across / s_.stride;
        const Index place = stride * s_.stride + across % s_.stride;
        float* to = filter_ + (tap * s_.outputs + o) * c_.width + place * s_.inputs;
        std::copy_n(w + stored, inputs.count, to + inputs.first);
      }
    });
    const Index size = s_.length * s_.inputs;
    each_piece(dy, [&](Index line, Range windows) {
      const Index start = windows.first * c_.width - s_.before % s_.stride * s_.inputs;
      const Index end = start + windows.count * c_.width;
      if (start >= 0 && end <= size) return correlate(windows.count, dx + line * size + start);
      correlate(windows.count, spare_);
      const Index first = std::max<Index>(start, 0);
      std::copy_n(spare_ + first - start, std::min(end, size) - first, dx + line * size + first);
    });
  }

  void weight_gradient(const float* x, const float* dy, float* dw) const {
    clear_filter();
    const Index depth = c_.depth();
    each_piece(x, [&](Index line, Range windows) {
      for (Index down = 0; down < c_.down.kernel; ++down) {
        best_tiles()->strips({{.a = dy + (line * c_.windows + windows.first) * s_.outputs,
                               .a_row = 1,
                               .a_step = s_.outputs,
                               .b = padded_ + down * c_.line_floats(),
                               .b_step = s_.stride * s_.inputs,
                               .c = filter_ + down * depth,
                               .c_row = c_.down.kernel * depth,
                               .depth = windows.count,
                               .accumulate = true},
                              s_.outputs,
                              depth});
      }
    });
    each_run([&](Index o, Index down, Index across, Range inputs, Index stored) {
      const float* sums = filter_ + (o * c_.down.kernel + down) * depth + across * s_.inputs;
      std::copy_n(sums + inputs.first, inputs.count, dw + stored);
    });
  }

 private:
  void clear_filter() const { std::fill_n(filter_, c_.filter_floats(), 0.0F); }

  /// Visits each tap of each output, with its inputs and the place of their weights in w.
  template <class F>
  void each_run(F visit) const {
    const Index count = s_.inputs / s_.groups;
    for (Index o = 0, stored = 0; o < s_.outputs; ++o) {
      const Range inputs{o * s_.groups / s_.outputs * count, count};
      for (Index down = 0; down < s_.height.kernel; ++down) {
        for (Index across = 0; across < s_.kernel; ++across, stored += count)
          visit(o, down, across, inputs, stored);
      }
    }
  }

  /// Calls visit(line of the batch, windows) once `padded_` holds what those windows cover.
  template <class F>
  void each_piece(const float* from, F visit) const {
    const Index size = c_.across.length * c_.channels;
    for (Index line = 0; line < s_.batch * c_.lines; ++line) {
      beat();
      for (Index first = 0; first < c_.windows; first += kPiece) {
        const Range windows{first, std::min(kPiece, c_.windows - first)};
        const Index start = c_.across.position(first, 0) * c_.channels;
        const Index count = c_.line_floats(windows.count);
        for (Index tap = 0; tap < c_.down.kernel; ++tap) {
          const Index row = c_.down.position(line % c_.lines, tap);
          const Index begin = c_.down.holds(row) ? std::clamp<Index>(-start, 0, count) : count;
          const Index end = std::clamp(size - start, begin, count);
          float* to = padded_ + tap * c_.line_floats();
          std::fill_n(to, begin, 0.0F);
          if (end > begin) {
            const float* source = from + (line / c_.lines * c_.down.length + row) * size;
            std::copy_n(source + start + begin, end - begin, to + begin);
          }
          std::fill(to + end, to + count, 0.0F);
        }
        visit(line, windows);
      }
    }
  }

  void correlate(Index windows, float* result) const {
    best_tiles()->strips({{.a = padded_,
                           .a_row = c_.across.stride * c_.channels,
                           .a_step = 1,
                           .b = filter_,
                           .b_step = c_.width,
                           .c = result,
                           .c_row = c_.width,
                           .depth = c_.depth()},
                          windows,
                          c_.width,
                          c_.down.kernel,
                          c_.line_floats(),
                          c_.depth() * c_.width});
  }

  Convolution s_;
  Correlation c_;
  float* filter_;
  float* padded_;
  float* spare_;
};

}  // namespace

bool takes(const Convolution& shape) {
  return best_tiles() != nullptr && shape.height.stride == 1 && shape.dilation == 1 &&
         shape.groups <= kMostGroups &&
         correlation_of({shape, Product::InputGradient}).filter_floats() <= kMostFilterFloats;
}

void run(const ConvolutionPass& pass, const float* a, const float* b, float* result,
         Workspace& room) {
  const Lines lines(pass, room);
  if (pass.product == Product::Output) return lines.output(a, b, result);
  if (pass.product == Product::InputGradient) return lines.input_gradient(a, b, result);
  lines.weight_gradient(a, b, result);
}

Index room_bytes(const ConvolutionPass& pass) {
  return bytes_of<float>(correlation_of(pass).room_floats());
}

}  // namespace tutti::cpu::direct
