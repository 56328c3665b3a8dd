// What arithmetic.h and functions.h do with doubles.
#pragma once

#include <variant>

#include "graph/graph.h"
#include "ops/elementwise/doubles_kernels.h"

namespace tutti::ops {

/// `b` is a number, or has the shape of `a`.
Value in_doubles(DoubleFormula formula, Value a, std::variant<Value, double> b);

}  // namespace tutti::ops
