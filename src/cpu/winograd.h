// 3×3 convolution by Winograd's F(2×2, 3×3), which needs 16 products where the definition has 36.
#pragma once

#include "cpu/convolution_method.h"
#include "cpu/workspace.h"

namespace tutti::cpu::winograd {

/// 3×3 at stride 1 without groups, with channels in whole vectors.
bool takes(const Convolution& shape);

/// `a`, `b` and `result` are in the order of Stream's calls.
void run(Product product, const Convolution& shape, const float* a, const float* b, float* result,
         Workspace& workspace);

}  // namespace tutti::cpu::winograd
