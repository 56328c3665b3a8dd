#include "ops/elementwise/mask_padding.h"

#include "graph/pass.h"
#include "ops/elementwise/mask_padding_kernels.h"

namespace tutti::ops {
namespace {

struct MaskPadding {
  static constexpr const char* kName = "mask_padding";
  Value x, lengths, y;

  void forward(Pass& pass) const { mask(pass, pass.read(x), pass.write(y)); }
  void backward(Pass& pass) const { mask(pass, pass.gradient(y), pass.input_gradient(x)); }

  void mask(Pass& pass, const float* from, float* to) const {
    const Index width = x.extent(1) * x.extent(2);
    pass.run(KeepPrefix{from, pass.read(lengths), to, width, x.extent(2)}, {x.extent(0), width});
  }
};

}  // namespace

Value mask_padding(Value x, Value lengths) {
  expect_shapes(x.extent(1) <= kMaxFloatIndex && lengths.count() == x.extent(0), MaskPadding::kName,
                {x, lengths});
  const Value y = x.graph().tensor(x.shape());
  x.graph().add(MaskPadding{x, lengths, y}, {x, lengths}, {y});
  return y;
}

}  // namespace tutti::ops
