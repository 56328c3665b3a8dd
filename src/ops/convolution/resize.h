// Images or sequences at another size, as by PyTorch's interpolate(size=...). Only a
// sequence that grows by a whole factor can be translated.
#pragma once

#include "ops/convolution/window.h"

namespace tutti::ops {

Value resize_nearest(Value x, Sizes sizes);

/// With align_corners = false. For sequences, this is PyTorch's "linear".
Value resize_bilinear(Value x, Sizes sizes);

}  // namespace tutti::ops
