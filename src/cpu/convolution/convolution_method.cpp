#include "cpu/convolution/convolution_method.h"

#include <algorithm>

#include "cpu/convolution/winograd.h"

namespace tutti::cpu {

Method method_for(const Convolution& shape) {
  if (winograd::pays(shape)) return Method::Winograd;
  if (shape.is_plain()) return Method::Gemm;
  // Only a wide product repays copying its windows. The limit was measured against oneDNN 2.6.
  const Index narrowest = std::min(shape.inputs, shape.outputs) / shape.groups;
  return narrowest < 64 ? Method::Onednn : Method::Gemm;
}

}  // namespace tutti::cpu
