// How a launch uses memory, found without touching any.
#pragma once

#include <cstring>

#include "device/cell.h"

namespace tutti {

struct Footprint {
  /// Whether it can run on WideCells.
  bool wide = false;
  /// Read and written. Negative unless the kernel takes cells, or has a `bytes(extent)` of its own.
  Index bytes = -1;
};

/// Stands for every cell of an extent.
struct CellProbe {
  using Value = float;
  Index row = 0;
  Index column = 0;
  Index rows;
  Index columns;
  Footprint* found;

  float load(const float* matrix, Index stride = 0) const {
    const Index span = (rows - 1) * stride + columns;
    found->wide = found->wide && reinterpret_cast<std::uintptr_t>(matrix) % sizeof(Float4) == 0 &&
                  stride % 4 == 0 && span <= kMostWide;
    found->bytes += bytes_of<float>(stride == 0 ? columns : rows * columns);
    return 0;
  }
  void store(float* matrix, Index stride, float /*value*/) const { load(matrix, stride); }
  void store(float* vector, float /*value*/) const { load(vector); }
  float load_signs(const std::uint8_t* /*signs*/, Index stride) const {
    found->wide = found->wide && stride % 4 == 0;
    found->bytes += ceil_div(rows * columns, 4);
    return 0;
  }
  void store_signs(std::uint8_t* signs, Index stride, float /*value*/) const {
    load_signs(signs, stride);
  }
  static float scalar(const float* /*values*/, Index /*index*/) { return 0; }

  /// Leaves a kernel room to step past its last row in 32 bits.
  static constexpr Index kMostWide = Index{1} << 30;
};

template <class Kernel>
Footprint footprint_of(const void* erased, const Extent& extent) {
  const Kernel& kernel = *static_cast<const Kernel*>(erased);
  Footprint found;
  if constexpr (TakesCells<Kernel>) {
    found = {extent.columns % 4 == 0 && extent.count() <= CellProbe::kMostWide, 0};
    kernel(CellProbe{.rows = extent.rows, .columns = extent.columns, .found = &found});
  }
  if constexpr (requires { kernel.bytes(extent); }) found.bytes = kernel.bytes(extent);
  if constexpr (form_of<Kernel>() == Form::ColumnSums) {
    found.bytes += bytes_of<float>(extent.items().count() * sums_of<Kernel>());
  }
  return found;
}

/// Copies a kernel with zeros between its members, so that what looks like an address is one.
template <class Kernel>
void copy_members(const void* erased, void* to) {
  Kernel kernel = *static_cast<const Kernel*>(erased);
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&kernel);
#endif
  std::memcpy(to, &kernel, sizeof(kernel));
}

}  // namespace tutti
