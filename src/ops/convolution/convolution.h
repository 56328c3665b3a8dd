// Convolution of images or sequences, and its transpose. For sequences, weights have no height.
#pragma once

#include <optional>

#include "ops/convolution/window.h"

namespace tutti::ops {

struct ConvolveOptions {
  Sizes stride = 1;
  Padding padding = 0;
  Sizes dilation = 1;
  Index groups = 1;
};

/// Throws unless `groups` divides `channels`.
void expect_groups(Index groups, Index channels, const char* operation);

/// `weight` is [outputs, height, width, inputs / groups].
Value convolve(Value x, Value weight, const ConvolveOptions& options);

/// relu(y + bias) within the convolution that gave `y`, if that is from one channel of data.
std::optional<Value> fuse_relu_with_convolution(Value y, Value bias);

/// `weight` is [inputs, height, width, outputs / groups]. The padding is cut from the output, and
/// `output_padding`, which must be less than the stride or the dilation, lengthens its end.
Value convolve_transposed(Value x, Value weight, const ConvolveOptions& options,
                          Sizes output_padding = 0);

/// Puts each place's `size` neighbours along the width beside it: channel c of the neighbour k,
/// from the left, becomes channel size·c + k. `size` is odd and over 1, and there are zeros past
/// the ends.
Value unfold(Value x, Index size);
/// matmul(y, weight) as one convolution, if `y` is such a result.
std::optional<Value> fuse_matmul_with_unfold(Value y, Value weight);

}  // namespace tutti::ops
