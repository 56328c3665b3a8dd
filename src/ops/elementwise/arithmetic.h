// Arithmetic on two tensors. Floats broadcast as in NumPy; doubles must have one shape.
#pragma once

#include "ops/elementwise/add.h"
#include "ops/elementwise/functions.h"

namespace tutti {
namespace ops {

Value subtract(Value a, Value b);
Value multiply(Value a, Value b);
Value divide(Value a, Value b);

// These two are for floats.
Value atan2(Value y, Value x);
/// x where that is over zero, and otherwise slope·x.
Value prelu(Value x, Value slope);

/// `add` without its fusions.
Value broadcast_add(Value a, Value b);

}  // namespace ops

inline Value operator+(Value a, Value b) { return ops::add(a, b); }
inline Value operator-(Value a, Value b) { return ops::subtract(a, b); }
inline Value operator*(Value a, Value b) { return ops::multiply(a, b); }
inline Value operator/(Value a, Value b) { return ops::divide(a, b); }
inline Value operator+(Value x, double offset) { return ops::scale_shift(x, 1, offset); }
inline Value operator*(double factor, Value x) { return ops::scale_shift(x, factor, 0); }
inline Value operator/(Value x, double divisor) { return ops::scale_shift(x, 1 / divisor, 0); }

}  // namespace tutti
