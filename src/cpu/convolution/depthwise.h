// Convolution of each channel by itself.
#pragma once

#include "cpu/workspace.h"
#include "device/problems.h"

namespace tutti::cpu::depthwise {

/// As Stream::convolve, but it cannot accumulate.
void run(const ConvolutionPass& pass, const float* a, const float* b, float* result,
         Workspace& room);

/// What `run` asks of `room`.
Index room_bytes(const Convolution& shape);

}  // namespace tutti::cpu::depthwise
