// The launches that batch norm and instance norm are made of.
#pragma once

#include <optional>

#include "graph/translation.h"
#include "ops/elementwise/relu_signs.h"
#include "ops/norm/batch_moments_kernels.h"
#include "ops/norm/batch_norm.h"

namespace tutti::ops {

struct Running {
  Value mean, variance;
  /// With this they follow the batch's statistics. Without, they are used in their place.
  std::optional<double> momentum;
};

/// A norm, with what it has taken in from its neighbours.
struct Norm {
  Value x, weight, bias;
  double eps;
  Then then;
  std::optional<Running> running;
  /// With more than one, each such part of the rows has statistics of its own.
  Index parts = 1;
  /// With one of these, the input is relu(x + relu_bias), or x + offset.
  std::optional<Value> relu_bias, offset;
  /// With one of these, the output is relu(y + skip), or prelu(y, slopes).
  std::optional<Value> skip, slopes;

  bool by_batch() const { return !running || running->momentum; }
  Index channels() const { return x.extent(-1); }
  /// x and the bias before it.
  Values inputs() const;
  bool passes_gradient() const;
};

struct NormSweeps : Norm {
  NormSweeps(const Norm& norm, Value output);

  Value factors, y;
  ReluSigns signs{y};
  Index rows;
  /// The one that the functions work on.
  Index part = 0;

  FactorWriter writer(Pass& pass) const;
  /// If it is `alone`, the factors follow at once.
  void take_moments(Pass& pass, double* slot, bool alone) const;
  void apply(Pass& pass) const;
  /// `slot` and `corrections` are as AffineGradients takes them. With a skip, `d_sum` gets the
  /// gradient of the sum.
  void parameter_gradients(Pass& pass, float* d_sum, double* slot, float* corrections) const;
  void input_gradient(Pass& pass, const float* dy, const float* corrections, float* dx) const;
};

}  // namespace tutti::ops
