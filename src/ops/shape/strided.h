// Lays out a launch over a dense result whose operands have strides of their own.
#pragma once

#include "graph/pass.h"
#include "ops/shape/strided_kernels.h"

namespace tutti::ops {

/// Those of a dense tensor; 0 along an axis of one value, so that it broadcasts.
Shape strides_of(const Shape& shape);

class StridedLaunch {
 public:
  /// Axes along which all operands are contiguous become one. Throws an InputError if more than
  /// five are left, or if the result has 2^30 values or more.
  StridedLaunch(const Shape& result, std::vector<Shape> strides);

  Index columns() const { return extents_.back(); }
  Extent extent() const { return {element_count(extents_) / columns(), columns()}; }
  /// Whether the first operand lies in memory just as the result does.
  bool is_dense() const { return extents_.size() == 1 && (strides_[0][0] == 1 || columns() == 1); }

  /// Its last stride must be 0 or 1.
  StridedOperand operand(std::size_t which, const float* data) const;
  /// Writes the first operand, whatever its strides.
  void copy(Pass& pass, const float* from, float* to) const;
  /// The reverse, for an operand that has every value once.
  void scatter(Pass& pass, const float* from, float* to) const;

 private:
  RowMap row_map(std::size_t which, Index unit) const;

  Shape extents_;
  std::vector<Shape> strides_;
};

}  // namespace tutti::ops
