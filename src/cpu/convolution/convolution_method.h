// Which code runs a convolution on the CPU. Only the shape decides, so the bits never vary.
#pragma once

#include "device/problems.h"

namespace tutti::cpu {

enum class Method { Depthwise, Direct, Gemm, Onednn, Winograd };

Method method_for(const Convolution& shape);

}  // namespace tutti::cpu
