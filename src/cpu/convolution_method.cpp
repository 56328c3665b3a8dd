// The limits were measured on one AVX2 core, with oneDNN 2.6.
#include "cpu/convolution_method.h"

#include <algorithm>

#include "cpu/winograd.h"

namespace tutti::cpu {

Method method_for(const Convolution& shape) {
  if (shape.is_plain()) return Method::Gemm;
  // Transforms cost more than they save with few channels, or few pixels for each weight.
  if (winograd::takes(shape) && shape.inputs * shape.outputs >= 256 &&
      shape.output_pixels() >= 128) {
    return Method::Winograd;
  }
  // Only a wide product repays copying its windows.
  const Index narrowest = std::min(shape.inputs, shape.outputs) / shape.groups;
  return narrowest < 64 ? Method::Onednn : Method::Gemm;
}

}  // namespace tutti::cpu
