// Arithmetic on the few doubles with which a loss ends. One kernel serves all formulas.
#pragma once

#include "device/maths.h"

namespace tutti::ops {

/// The logarithm is of the first operand alone, and as exact as a float.
enum class DoubleFormula { Add, Subtract, Multiply, Divide, Maximum, Log };

struct DoubleOperands {
  DoubleFormula formula;
  const double* a;
  /// Null for `constant`.
  const double* b;
  double constant;

  struct Result {
    double value;
    double by_a;
    double by_b;
  };
  TUTTI_KERNEL Result at(Index i) const {
    const double x = a[i];
    const double y = b != nullptr ? b[i] : constant;
    switch (formula) {
      case DoubleFormula::Add:
        return {x + y, 1, 1};
      case DoubleFormula::Subtract:
        return {x - y, 1, -1};
      case DoubleFormula::Multiply:
        return {x * y, y, x};
      case DoubleFormula::Divide:
        return {x / y, 1 / y, -x / y / y};
      case DoubleFormula::Maximum:
        return x < y ? Result{y, 0, 1} : Result{x, 1, 0};
      default:
        return {maths::log(static_cast<float>(x)), 1 / x, 0};
    }
  }
};

struct DoubleArithmetic {
  DoubleOperands operands;
  double* y;
  TUTTI_KERNEL void operator()(Index i) const { y[i] = operands.at(i).value; }
};
TUTTI_SHARE_KERNEL(DoubleArithmetic);

struct DoubleArithmeticBackward {
  DoubleOperands operands;
  const double* dy;
  /// Either may be null.
  double* da;
  double* db;
  TUTTI_KERNEL void operator()(Index i) const {
    const DoubleOperands::Result result = operands.at(i);
    if (da != nullptr) da[i] = dy[i] * result.by_a;
    if (db != nullptr) db[i] = dy[i] * result.by_b;
  }
};
TUTTI_SHARE_KERNEL(DoubleArithmeticBackward);

}  // namespace tutti::ops
