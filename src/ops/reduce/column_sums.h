// Sums down the columns of a matrix, in two launches: within chunks of rows, and then over them.
#pragma once

#include <algorithm>

#include "graph/pass.h"
#include "ops/reduce/column_sums_kernels.h"

namespace tutti::ops {

/// The CPU adds a chunk's rows one after another, so more would round badly. A GPU has a block for
/// each chunk and 256 columns; about a thousand blocks fill it, if each has enough to do.
inline Index chunk_rows(const DeviceTraits& traits, Index rows, Index columns) {
  if (!traits.gpu_kernels) return 128;
  return std::max(ceil_div(8192, std::min<Index>(columns, 256)),
                  ceil_div(rows, ceil_div(1024, ceil_div(columns, 256))));
}

/// `kernel` has the form ColumnSums, and `finish` is as FinishColumns takes it.
template <class Kernel, class Finish>
void sum_columns(Pass& pass, Kernel kernel, Index rows, Index columns, const Finish& finish) {
  static_assert(sums_of<Kernel>() == Finish::kSums);
  const Extent extent(rows, columns, chunk_rows(pass.traits(), rows, columns));
  kernel.partials = pass.scratch(extent.items().count() * Finish::kSums);
  pass.run(kernel, extent);
  pass.run(FinishColumns<Finish>{kernel.partials, extent.items().rows, columns, finish}, columns);
}

/// `sums` is [N, columns], for a kernel that gives N terms.
template <class Kernel>
void sum_columns(Pass& pass, const Kernel& kernel, Index rows, Index columns, float* sums) {
  sum_columns(pass, kernel, rows, columns, StoreSums<sums_of<Kernel>()>{sums, columns});
}

}  // namespace tutti::ops
