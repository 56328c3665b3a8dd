// Convolution over few channels, a line at a time. With channels last, a window's taps along the
// width lie together, so a line's windows are the rows of a matrix, and nothing is unfolded.
#pragma once

#include "cpu/workspace.h"
#include "device/problems.h"

namespace tutti::cpu::direct {

bool takes(const Convolution& shape);

/// As Stream::convolve, but it cannot accumulate.
void run(const ConvolutionPass& pass, const float* a, const float* b, float* result,
         Workspace& room);

/// What `run` asks of `room`.
Index room_bytes(const ConvolutionPass& pass);

}  // namespace tutti::cpu::direct
