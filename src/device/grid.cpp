#include "device/grid.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "device/stream.h"

namespace tutti {
namespace {

/// A block of column sums keeps at least four threads down each column.
constexpr Index kWidestTile = 64;

Grid make_grid(Index blocks, Index width) {
  if (blocks > std::numeric_limits<int>::max()) {
    throw InputError("{} rows are past a GPU's limit of 2^31; use more shards or shorter signals",
                     blocks);
  }
  return {static_cast<int>(blocks), static_cast<int>(width), Divisor(width)};
}

}  // namespace

std::vector<Grid> grids_of(const KernelCall& call, bool wide, Index most_cells) {
  if (call.form == Form::Rows) return {make_grid(call.extent.count(), 1)};
  const Extent extent(call.extent.rows, call.extent.columns / (wide ? 4 : 1),
                      call.extent.chunk_rows);
  if (call.form == Form::ColumnSums) {
    const Index tiles = ceil_div(extent.columns, kWidestTile);
    Grid grid = make_grid(extent.items().rows * tiles, ceil_div(extent.columns, tiles));
    grid.extent = extent;
    grid.tiles = static_cast<int>(tiles);
    return {grid};
  }
  std::vector<Grid> grids;
  for (Index column = 0; column < extent.columns; column += most_cells) {
    const Index width = std::min(most_cells, extent.columns - column);
    const Index height = most_cells / width;
    for (Index row = 0; row < extent.rows; row += height) {
      const Index cells = std::min(height, extent.rows - row) * width;
      Grid& grid = grids.emplace_back(make_grid(ceil_div(cells, call.threads), width));
      grid.first_row = row;
      grid.first_column = column;
      grid.cells = static_cast<int>(cells);
    }
  }
  return grids;
}

}  // namespace tutti
