// Direct kernels for a GPU's depthwise convolutions of a few taps at stride 1, which only move
// memory.
#pragma once

#include "graph/pass.h"

namespace tutti::ops {

bool runs_depthwise(const Pass& pass, const Convolution& shape);

/// As Stream::convolve, for such a shape.
void run_depthwise(Pass& pass, const ConvolutionPass& work, const float* a, const float* b,
                   float* result);

}  // namespace tutti::ops
