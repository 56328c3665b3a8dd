// Writes what rides in front of the gradient.
#pragma once

#include "device/kernel.h"

namespace tutti::engine {

struct StoreWord {
  std::int64_t* to;
  std::int64_t value;
  TUTTI_KERNEL void operator()(Index i) const { to[i] = value; }
};
TUTTI_SHARE_KERNEL(StoreWord);

struct AddCounts {
  const double* per_example;
  std::int64_t* totals;
  Index examples;
  Index width;
  TUTTI_KERNEL void operator()(Index i) const {
    double total = 0;
    for (Index example = 0; example < examples; ++example)
      total += per_example[example * width + i];
    add_exactly(totals + i, static_cast<std::int64_t>(total));
  }
};
TUTTI_SHARE_KERNEL(AddCounts);

}  // namespace tutti::engine
