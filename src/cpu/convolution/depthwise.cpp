// A piece of a line stays in the cache while each tap passes over it, a vector of channels at a
// time.
#include "cpu/convolution/depthwise.h"

#include <algorithm>
#include <array>

#include "core/heartbeat.h"
#include "cpu/gemm/gemm_packing.h"
#include "device/maths.h"

namespace tutti::cpu::depthwise {
namespace {

constexpr Index kPieceFloats = 2048;

/// Places that one tap joins.
struct TapRun {
  Index x, y, tap;
  Index count;
  Index x_step, y_step;
};

/// to[i] += from[i]·weights, for `Lanes` channels.
template <int Lanes>
void add_scaled(const float* from, Index from_step, const float* weights, float* to, Index to_step,
                Index count) {
  std::array<float, Lanes> factors;
  std::copy_n(weights, Lanes, factors.begin());
#pragma GCC unroll 4
  for (; count > 0; --count, from += from_step, to += to_step) {
#pragma omp simd
    for (int c = 0; c < Lanes; ++c) to[c] = maths::mul_add(from[c], factors[c], to[c]);
  }
}

template <int Lanes>
void add_products(const float* x, const float* dy, const TapRun& run, float* totals) {
  // Several sums, so that each need not wait for the last.
  constexpr int kWays = 4;
  std::array<std::array<float, Lanes>, kWays> sums{};
  const auto add = [&](int way, Index i) {
#pragma omp simd
    for (int c = 0; c < Lanes; ++c)
      sums[way][c] = maths::mul_add(x[i * run.x_step + c], dy[i * run.y_step + c], sums[way][c]);
  };
  Index i = 0;
  for (; i + kWays <= run.count; i += kWays) {
#pragma GCC unroll 4
    for (int way = 0; way < kWays; ++way) add(way, i + way);
  }
  for (; i < run.count; ++i) add(0, i);
#pragma omp simd
  for (int c = 0; c < Lanes; ++c)
    totals[c] += (sums[0][c] + sums[1][c]) + (sums[2][c] + sums[3][c]);
}

/// Calls visit(lanes, run) for the channels in vectors, and then for the rest one by one.
template <class F>
void each_vector(TapRun run, Index channels, F visit) {
  for (; channels >= 8; channels -= 8, run.x += 8, run.y += 8, run.tap += 8)
    visit(std::integral_constant<int, 8>(), run);
  for (; channels > 0; --channels, ++run.x, ++run.y, ++run.tap)
    visit(std::integral_constant<int, 1>(), run);
}

template <class F>
void each_run(const Convolution& s, F visit) {
  const Axis across = s.width();
  const Index lines = s.height.windows();
  const Index windows = across.windows();
  const Index channels = s.inputs;
  const Index piece = std::max<Index>(kPieceFloats / channels, 8);
  for (Index line = 0; line < s.batch * lines; ++line) {
    beat();
    for (Index first = 0; first < windows; first += piece) {
      for (Index column = 0; column < s.kernel; ++column) {
        const Index shift = across.position(0, column);
        const Index begin = std::max(first, ceil_div(std::max<Index>(-shift, 0), s.stride));
        const Index end = std::min(
            {first + piece, windows, ceil_div(std::max<Index>(s.length - shift, 0), s.stride)});
        for (Index down = 0; down < s.height.kernel && begin < end; ++down) {
          const Index row = s.height.position(line % lines, down);
          if (!s.height.holds(row)) continue;
          const Index x_line = line / lines * s.height.length + row;
          each_vector({(x_line * s.length + across.position(begin, column)) * channels,
                       (line * windows + begin) * channels, (down * s.kernel + column) * channels,
                       end - begin, s.stride * channels, channels},
                      channels, visit);
        }
      }
    }
  }
}

}  // namespace

void run(const ConvolutionPass& pass, const float* a, const float* b, float* result,
         Workspace& room) {
  const Convolution& s = pass.shape;
  const Index taps = s.filter_size();
  auto* by_tap = static_cast<float*>(room.get(room_bytes(s)));
  if (pass.product == Product::WeightGradient) {
    std::fill_n(by_tap, taps * s.inputs, 0.0F);
    each_run(s, [&](auto lanes, const TapRun& r) {
      add_products<lanes>(a + r.x, b + r.y, r, by_tap + r.tap);
    });
    return transpose({by_tap, s.inputs}, taps, s.inputs, {result, taps});
  }
  transpose({b, taps}, s.inputs, taps, {by_tap, s.inputs});
  std::fill_n(result, pass.sizes().back(), 0.0F);
  each_run(s, [&](auto lanes, const TapRun& r) {
    if (pass.product == Product::Output)
      return add_scaled<lanes>(a + r.x, r.x_step, by_tap + r.tap, result + r.y, r.y_step, r.count);
    add_scaled<lanes>(a + r.y, r.y_step, by_tap + r.tap, result + r.x, r.x_step, r.count);
  });
}

Index room_bytes(const Convolution& shape) {
  return bytes_of<float>(shape.filter_size() * shape.inputs);
}

}  // namespace tutti::cpu::depthwise
