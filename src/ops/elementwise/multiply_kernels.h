// Products of arrays, and of a matrix [rows, channels] with one gate for each row.
#pragma once

#include "device/cell.h"

namespace tutti::ops {

struct MultiplyArrays {
  const float* a;
  const float* b;
  float* product;
  TUTTI_KERNEL void operator()(const auto& at) const { at.store(product, at.load(a) * at.load(b)); }
};
TUTTI_SHARE_KERNEL(MultiplyArrays);

struct GateRows {
  const float* x;
  const float* gates;
  float* y;
  Index channels;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, channels, at.load(x, channels) * at.scalar(gates, at.row));
  }
};
TUTTI_SHARE_KERNEL(GateRows);

// Rows are many and short, so a team for each would mostly wait.
struct GateGradient {
  const float* x;
  const float* dy;
  float* d_gates;
  Index channels;
  TUTTI_KERNEL void operator()(Index row) const {
    float sum = 0;
    for (Index i = row * channels; i < (row + 1) * channels; ++i) {
      sum = maths::mul_add(x[i], dy[i], sum);
    }
    d_gates[row] = sum;
  }
};
TUTTI_SHARE_KERNEL(GateGradient);

}  // namespace tutti::ops
