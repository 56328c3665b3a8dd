// The parts of a kernel that relu_signs.h chooses between.
#pragma once

#include "device/cell.h"

namespace tutti::ops {

struct KeepNothing {
  TUTTI_KERNEL void operator()(const auto& /*at*/, const auto& /*value*/) const {}
};

struct KeepSigns {
  std::uint8_t* signs;
  Index channels;
  TUTTI_KERNEL void operator()(const auto& at, const auto& value) const {
    at.store_signs(signs, channels, value);
  }
};

/// Over zero where the ReLU's input was.
struct KeptSigns {
  const std::uint8_t* signs;
  Index channels;
  TUTTI_KERNEL auto operator()(const auto& at) const { return at.load_signs(signs, channels); }
};

struct AsItIs {
  const float* x;
  Index channels;
  TUTTI_KERNEL auto operator()(const auto& at) const { return at.load(x, channels); }
  TUTTI_KERNEL auto first_row(const auto& at) const { return at.load(x); }
};

}  // namespace tutti::ops
