// The work that a back end hands to its maths libraries. All data is row-major float.
#pragma once

#include <array>
#include <compare>
#include <string>
#include <vector>

#include "core/index.h"

namespace tutti {

template <class T>
struct Matrix {
  T* data;
  /// Elements from one stored row to the next.
  Index stride;
  /// The product uses the transpose of what is stored.
  bool transposed = false;
  /// Elements from one matrix of a batch to the next.
  Index batch_stride = 0;
};

/// c[m, n] = a[m, k] · b[k, n], for each of a batch. Without `accumulate`, c is not read.
struct Gemm {
  Index m;
  Index n;
  Index k;
  Matrix<const float> a;
  Matrix<const float> b;
  Matrix<float> c;
  bool accumulate = false;
  Index batch = 1;

  double flops() const { return 2 * static_cast<double>(batch * m * n) * static_cast<double>(k); }
};

/// How a window slides along one axis of `length` values, with padding `before` and `after` them.
struct Axis {
  Index length = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index before = 0;
  Index after = 0;

  constexpr Index span() const { return (kernel - 1) * dilation + 1; }
  constexpr Index windows() const { return (before + length + after - span()) / stride + 1; }
  /// Where a tap of a window lies; outside [0, length) in the padding.
  constexpr Index position(Index window, Index tap) const {
    return window * stride + tap * dilation - before;
  }
  constexpr bool holds(Index position) const { return position >= 0 && position < length; }
  auto operator<=>(const Axis&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A cross-correlation of x [batch, height, length, inputs] with
/// w [outputs, height.kernel, kernel, inputs / groups], giving
/// y [batch, height.windows(), output_length(), outputs]. A sequence is an image one row high.
struct Convolution {
  Index batch;
  Index length;
  Index inputs;
  Index outputs;
  Index kernel;
  Index stride;
  Index dilation = 1;
  Index before = 0;
  Index after = 0;
  Axis height{};
  Index groups = 1;

  constexpr Axis width() const { return {length, kernel, stride, dilation, before, after}; }
  constexpr Index output_length() const { return width().windows(); }
  /// These two count the whole batch.
  constexpr Index input_pixels() const { return batch * height.length * length; }
  constexpr Index output_pixels() const { return batch * height.windows() * output_length(); }
  /// The weights of one output channel.
  constexpr Index filter_size() const { return height.kernel * kernel * inputs / groups; }
  /// 1-D, without padding, dilation or groups.
  constexpr bool is_plain() const {
    return height == Axis{} && dilation == 1 && before == 0 && after == 0 && groups == 1;
  }
  /// Each of several channels is filtered by itself.
  constexpr bool is_depthwise() const {
    return groups > 1 && inputs == groups && outputs == groups;
  }
  auto operator<=>(const Convolution&) const = default;  // NOLINT(modernize-use-nullptr)
};

constexpr Convolution convolution_along(Index batch, const Axis& height, const Axis& width,
                                        Index inputs, Index outputs, Index groups) {
  return {batch,          width.length, inputs,      outputs, width.kernel, width.stride,
          width.dilation, width.before, width.after, height,  groups};
}

/// What a pass of a convolution gives: y from x and w, dx from dy and w, or dw from x and dy.
enum class Product { Output, InputGradient, WeightGradient };

struct ConvolutionPass {
  Convolution shape;
  Product product = Product::Output;
  /// For an input gradient: it is added to what dx holds.
  bool accumulate = false;

  /// By the definition, whatever the algorithm.
  double flops() const {
    return 2 * static_cast<double>(shape.output_pixels() * shape.outputs) *
           static_cast<double>(shape.filter_size());
  }
  /// The values in its two operands and in its result.
  std::array<Index, 3> sizes() const;
  auto operator<=>(const ConvolutionPass&) const = default;  // NOLINT(*-nullptr,*-bool-conversion)
};

/// "a convolution from 1 to 48 channels, with 8 taps at stride 4".
std::string to_text(const Convolution& shape);
/// "the input gradient of a convolution ..., of [16, 1, 64000, 1]".
std::string to_text(const ConvolutionPass& pass);

/// `count` unnormalised real transforms of `size` samples, each with size / 2 + 1 bins. Rows are
/// padded so that each is aligned like the first.
struct Fft {
  /// The CPU transforms this many rows in the time of one.
  static constexpr Index kRowsAtOnce = 16;
  Index size;
  Index count;

  constexpr Index bins() const { return size / 2 + 1; }
  constexpr Index sample_stride() const { return round_up(size, 16); }
  constexpr Index bin_stride() const { return round_up(bins(), 8); }
  auto operator<=>(const Fft&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Compares the magnitudes M of two signals' STFTs, with each M² taken as at least `eps`. A frame
/// is a window's samples and then zeros, and the first starts where the signals do.
struct StftComparison {
  Index fft_size;
  Index hop;
  Index window_length;
  Index frames;
  float eps;
  const float* window;
  const float* estimate;
  const float* reference;
  /// Over all frames and bins: (M_est − M_ref)², M_ref² and |log M_est − log M_ref|.
  double* sums;
  /// Unless they are null, the gradients of the first and the last sum are added to these.
  float* error_slope;
  float* log_slope;
};

/// What one stream is to be given, as far as its libraries and its workspace are concerned.
struct Workload {
  /// Both are sorted, and have no two alike.
  std::vector<ConvolutionPass> convolutions;
  std::vector<Fft> transforms;
  bool has_products = false;
  /// The most that is fed at once.
  Index fed_bytes = 0;

  void add(const ConvolutionPass& pass);
  void add(const Fft& transform);
  void add(const Workload& other);
};

}  // namespace tutti
