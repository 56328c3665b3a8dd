// Any convolution on any stream: its windows are copied into the rows of a matrix, a bounded tile
// at a time, and multiplied by the weights.
#pragma once

#include "device/stream.h"

namespace tutti {

/// As Stream::convolve.
void convolve_by_unfolding(Stream& stream, const ConvolutionPass& pass, const float* a,
                           const float* b, float* result);

/// The workspace that it takes.
Index unfolded_bytes(const Stream& stream, const Convolution& shape);

}  // namespace tutti
