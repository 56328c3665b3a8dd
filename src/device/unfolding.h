// Any convolution on any stream: its windows are copied into the rows of a matrix, a bounded tile
// at a time, and multiplied by the weights.
#pragma once

#include "device/stream.h"

namespace tutti::unfolding {

void forward(Stream& stream, const Convolution& shape, const float* x, const float* w, float* y);
void input_gradient(Stream& stream, const Convolution& shape, const float* dy, const float* w,
                    float* dx);
void weight_gradient(Stream& stream, const Convolution& shape, const float* x, const float* dy,
                     float* dw);

}  // namespace tutti::unfolding
