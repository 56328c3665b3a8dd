// A shard's slot holds its k column sums and then its count of examples.
#pragma once

#include "device/kernel.h"

namespace tutti::ops {

TUTTI_KERNEL double column_total(const double* matrix, Index rows, Index columns, Index column) {
  double total = 0;
  for (Index row = 0; row < rows; ++row) total += matrix[row * columns + column];
  return total;
}

struct FillSlot {
  const double* per_example;
  double* slot;
  Index examples;
  Index k;
  TUTTI_KERNEL void operator()(Index i) const {
    slot[i] = i == k ? static_cast<double>(examples) : column_total(per_example, examples, k, i);
  }
};
TUTTI_SHARE_KERNEL(FillSlot);

struct SpreadSlotGradient {
  const double* d_slot;
  double* d_per_example;
  Index k;
  TUTTI_KERNEL void operator()(Index example, Index i) const {
    d_per_example[example * k + i] = d_slot[i];
  }
};
TUTTI_SHARE_KERNEL(SpreadSlotGradient);

struct AverageSlots {
  const double* slots;
  double* mean;
  Index shards;
  Index k;
  bool divide;
  TUTTI_KERNEL void operator()(Index i) const {
    mean[i] = column_total(slots, shards, k + 1, i) /
              (divide ? column_total(slots, shards, k + 1, k) : 1);
  }
};
TUTTI_SHARE_KERNEL(AverageSlots);

struct AverageSlotsBackward {
  const double* slots;
  const double* d_mean;
  double* d_slot;
  Index shards;
  Index k;
  bool divide;
  TUTTI_KERNEL void operator()(Index i) const {
    d_slot[i] = i == k ? 0 : d_mean[i] / (divide ? column_total(slots, shards, k + 1, k) : 1);
  }
};
TUTTI_SHARE_KERNEL(AverageSlotsBackward);

}  // namespace tutti::ops
