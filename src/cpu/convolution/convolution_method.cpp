#include "cpu/convolution/convolution_method.h"

#include <algorithm>

#include "cpu/convolution/direct.h"
#include "cpu/convolution/winograd.h"

namespace tutti::cpu {

Method method_for(const Convolution& shape) {
  if (winograd::pays(shape)) return Method::Winograd;
  if (shape.is_plain()) return Method::Gemm;
  if (shape.is_depthwise()) return Method::Depthwise;
  // Only a wide product repays copying its windows. The limit was measured against oneDNN 2.6.
  const Index narrowest = std::min(shape.inputs, shape.outputs) / shape.groups;
  if (narrowest >= 64) return Method::Gemm;
  return direct::takes(shape) ? Method::Direct : Method::Onednn;
}

}  // namespace tutti::cpu
