// Moves one group's channels between images and a matrix [windows, taps, channels].
#pragma once

#include "device/kernel.h"
#include "device/problems.h"

namespace tutti {

/// A run of the batch's windows, and one run of neighbouring values in each: a tap's channels, or
/// those of a whole row of taps if nothing lies between them.
struct WindowRuns {
  Axis down;
  Axis across;
  Index rows;
  Index columns;
  /// Of all groups.
  Index channels;
  Index filter_size;
  Index first_window;
  Index tap_row;
  Index tap_column;
  /// Where the run starts in a row of the matrix.
  Index first_cell;

  struct Place {
    /// Where the row of the image starts, and how many values it has: none, in the padding.
    Index row_start;
    Index row_size;
    /// Where the run starts in that row.
    Index offset;
  };

  TUTTI_KERNEL Index cell(Index window) const { return window * filter_size + first_cell; }

  TUTTI_KERNEL Place place(Index window) const {
    const Index line = (first_window + window) / columns;
    const Index example = line / rows;
    const Index row = down.position(line - example * rows, tap_row);
    const Index row_size = across.length * channels;
    return {(example * down.length + row) * row_size, down.holds(row) ? row_size : 0,
            across.position(first_window + window - line * columns, tap_column) * channels};
  }
};

struct UnfoldRuns {
  WindowRuns runs;
  const float* x;
  float* matrix;
  TUTTI_KERNEL void operator()(Index window, Index i) const {
    const WindowRuns::Place p = runs.place(window);
    const Index at = p.offset + i;
    matrix[runs.cell(window) + i] = at >= 0 && at < p.row_size ? x[p.row_start + at] : 0.0F;
  }
};
TUTTI_SHARE_KERNEL(UnfoldRuns);

// The runs of one launch must not overlap, so that each value has one writer.
struct FoldRuns {
  WindowRuns runs;
  const float* matrix;
  float* dx;
  TUTTI_KERNEL void operator()(Index window, Index i) const {
    const WindowRuns::Place p = runs.place(window);
    const Index at = p.offset + i;
    if (at >= 0 && at < p.row_size) dx[p.row_start + at] += matrix[runs.cell(window) + i];
  }
};
TUTTI_SHARE_KERNEL(FoldRuns);

}  // namespace tutti
