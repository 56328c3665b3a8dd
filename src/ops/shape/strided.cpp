#include "ops/shape/strided.h"

#include <algorithm>

#include "core/error.h"

namespace tutti::ops {

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  for (Index axis = std::ssize(shape) - 1, stride = 1; axis >= 0; stride *= shape[axis--])
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  return strides;
}

StridedLaunch::StridedLaunch(const Shape& result, std::vector<Shape> strides)
    : strides_(strides.size()) {
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) continue;
    bool joins = !extents_.empty();
    for (std::size_t i = 0; joins && i < strides.size(); ++i)
      joins = strides_[i].back() == strides[i][axis] * result[axis];
    if (!joins) extents_.push_back(1);
    extents_.back() *= result[axis];
    for (std::size_t i = 0; i < strides.size(); ++i)
      (joins ? strides_[i].back() : strides_[i].emplace_back()) = strides[i][axis];
  }
  if (extents_.empty()) {
    extents_ = {1};
    std::ranges::fill(strides_, Shape{1});
  }
  if (extents_.size() > RowMap::kAxes + 1 ||
      (extents_.size() > 1 && element_count(result) >= CellProbe::kMostWide)) {
    throw InputError(
        "{} is past the limit of five axes and 2^30 values for broadcasting and permuting",
        to_text(result));
  }
}

RowMap StridedLaunch::row_map(std::size_t which, Index unit) const {
  RowMap map{};
  for (Index k = 0; k < Index{RowMap::kAxes}; ++k) {
    const Index axis = std::ssize(extents_) - 2 - k;
    map.strides[k] = axis < 0 ? 0 : static_cast<int>(strides_[which][axis] / unit);
    if (k + 1 == RowMap::kAxes) break;
    map.extents[k] = axis < 0 ? 1 : static_cast<int>(extents_[axis]);
    map.by[k] = Divisor(map.extents[k]);
  }
  return map;
}

StridedOperand StridedLaunch::operand(std::size_t which, const float* data) const {
  const bool one_for_a_row = strides_[which].back() == 0;
  const RowMap rows = row_map(which, one_for_a_row ? 1 : columns());
  const bool one_row = std::ranges::count(rows.strides, 0) == RowMap::kAxes;
  return {data, rows, one_row ? 0 : columns(), one_for_a_row};
}

void StridedLaunch::copy(Pass& pass, const float* from, float* to) const {
  const Index step = strides_[0].back();
  if (step <= 1) return pass.run(CopyStrided{operand(0, from), 1, to, columns()}, extent());
  pass.run(GatherStrided{from, row_map(0, 1), step, to, columns()}, extent());
}

void StridedLaunch::scatter(Pass& pass, const float* from, float* to) const {
  pass.run(ScatterStrided{from, row_map(0, 1), strides_[0].back(), to, columns()}, extent());
}

}  // namespace tutti::ops
