// Direct kernels for a GPU's convolutions from one channel, and so for transposed ones to one. They
// have too little to multiply for tensor cores, and their weights' gradients are a few very long
// sums, which a library may take almost serially.
#pragma once

#include "graph/pass.h"

namespace tutti::ops {

bool runs_directly(const Pass& pass, const Convolution& shape);

/// As Stream::convolve, to which it leaves what runs neither directly nor as depthwise.h says.
void run_convolution(Pass& pass, const ConvolutionPass& work, const float* a, const float* b,
                     float* result);

/// The backward pass of the adjoint of `shape`, which gave y from x.
void transposed_backward(Pass& pass, const Convolution& shape, Value x, Value weight, Value y);

// For a shape that runs directly: y = relu(x ∗ w + bias), and the gradients of w and the bias.
void convolve_and_rectify(Pass& pass, const Convolution& shape, const float* x, const float* w,
                          const float* bias, float* y);
void rectified_gradients(Pass& pass, const Convolution& shape, const float* x, const float* y,
                         const float* dy, float* dw, float* d_bias);

}  // namespace tutti::ops
