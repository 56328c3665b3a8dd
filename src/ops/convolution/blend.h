// Makes each pixel a weighted sum of a rectangle of others, with one set of weights for each axis.
// Average pooling and resizing are such blends, and so are their gradients.
#pragma once

#include <vector>

#include "ops/convolution/window.h"

namespace tutti::ops {

/// The weights of the sources from `first` on. Neither end may go back from one run to the next.
struct BlendWeights {
  Index first;
  std::vector<float> weights;
};

/// Each axis has a run for each of its targets. `x` is read as [examples, height, width, channels]
/// with the given `sizes`.
Value blend(Value x, Sizes sizes, const std::vector<BlendWeights>& down,
            const std::vector<BlendWeights>& across, Shape result);

}  // namespace tutti::ops
