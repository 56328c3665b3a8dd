// Convolution by Winograd's minimal filtering, which trades products for cheap transforms. It
// takes 1×3, 2×3 and 3×3 windows at stride 1, and windows of a sequence that are two strides long.
#pragma once

#include "cpu/convolution/convolution_method.h"
#include "cpu/workspace.h"

namespace tutti::cpu::winograd {

/// Whether it takes the shape, and is expected to be faster than the definition.
bool pays(const Convolution& shape);

/// `a`, `b` and `result` are as for Stream::convolve.
void run(Product product, const Convolution& shape, const float* a, const float* b, float* result,
         Workspace& room, Workspace& packing);

/// What `run` asks of `room`.
Index room_bytes(Product product, const Convolution& shape);

}  // namespace tutti::cpu::winograd
