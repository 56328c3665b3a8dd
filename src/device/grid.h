// How a launch is cut into a GPU's blocks and threads.
#pragma once

#include <vector>

#include "device/divisor.h"

namespace tutti {

struct KernelCall;

/// Columns count cells, which may be four floats wide.
struct Grid {
  int blocks;
  /// The cells that neighbouring threads take before they go on to the next row.
  int width;
  Divisor by_width;

  /// For a map: where its part of the extent starts, and the cells in that part.
  Index first_row = 0;
  Index first_column = 0;
  int cells = 0;

  /// For column sums, which have a block for each chunk and each of `tiles` across it.
  Extent extent = 0;
  int tiles = 0;
};

/// There is one, unless a map has more than `most_cells`.
std::vector<Grid> grids_of(const KernelCall& call, bool wide, Index most_cells = Index{1} << 30);

}  // namespace tutti
