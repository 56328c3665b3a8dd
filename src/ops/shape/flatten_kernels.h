// Transposes each example's matrix.
#pragma once

#include "device/kernel.h"

namespace tutti::ops {

// From [examples, columns, rows] to [examples, rows, columns]. `line` counts all examples' rows.
struct TransposeExamples {
  const float* from;
  float* to;
  Index rows;
  Index columns;
  TUTTI_KERNEL void operator()(Index line, Index column) const {
    const Index row = line % rows;
    to[line * columns + column] = from[(line - row) * columns + column * rows + row];
  }
};
TUTTI_SHARE_KERNEL(TransposeExamples);

}  // namespace tutti::ops
