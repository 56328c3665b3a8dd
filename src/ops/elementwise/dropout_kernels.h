// Over [examples, values]. The backward pass draws the same mask again, so none is kept.
#pragma once

#include "core/philox.h"
#include "device/kernel.h"

namespace tutti::ops {

struct Drop {
  const float* from;
  /// Two whole numbers under 2^24 for each example.
  const float* keys;
  float* to;
  Index values;
  /// Its two bytes go above those.
  std::uint32_t layer;
  std::uint32_t threshold;
  float gain;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    const auto key = [&](Index part) {
      return static_cast<std::uint32_t>(keys[2 * example + part]);
    };
    const bool kept = philox_2x32({static_cast<std::uint32_t>(i), key(0) + (layer << 24U)},
                                  key(1) + (layer >> 8U << 24U))[0] >= threshold;
    to[example * values + i] = from[example * values + i] * (kept ? gain : 0.0F);
  }
};
TUTTI_SHARE_KERNEL(Drop);

}  // namespace tutti::ops
