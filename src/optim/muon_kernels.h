// What Muon does to a matrix between its products.
#pragma once

#include "optim/gradient_kernels.h"

namespace tutti::optim {

struct NesterovDirection {
  SummedGradient gradient;
  float* means;
  float* direction;
  float momentum;

  TUTTI_KERNEL void operator()(Index i) const {
    const float g = gradient.take(i);
    const float mean = g + momentum * (means[i] - g);
    means[i] = mean;
    direction[i] = g + momentum * (mean - g);
  }

  static Index bytes(const Extent& extent) { return 28 * extent.count(); }
};
TUTTI_SHARE_KERNEL(NesterovDirection);

/// To a Frobenius norm of 1, which bounds every singular value. It is launched as one row.
struct NormalizeMatrix {
  static constexpr Form kForm = Form::Rows;
  static constexpr int kTeam = 1024;
  float* values;
  Index count;

  template <class Team>
  TUTTI_KERNEL void operator()(Index /*row*/, const Team& team) const {
    const auto total = team.sum(count, [&](Index i) {
      const double value = values[i];
      return std::array{value * value};
    });
    const auto factor = static_cast<float>(1 / maths::at_least(sqrt(total[0]), 1e-7));
    team.each(count, [&](Index i) { values[i] *= factor; });
  }

  Index bytes(const Extent& /*extent*/) const { return 3 * bytes_of<float>(count); }
};
TUTTI_SHARE_KERNEL(NormalizeMatrix);

/// Readies a + bG + cG² for one product: `inner` = b + cG, and `outer` = a.
struct QuadraticTerms {
  const float* gram;
  float* inner;
  float* outer;
  Index side;
  float a;
  float b;
  float c;

  TUTTI_KERNEL void operator()(Index row, Index column) const {
    const Index i = row * side + column;
    inner[i] = c * gram[i] + (row == column ? b : 0);
    outer[i] = row == column ? a : 0;
  }

  static Index bytes(const Extent& extent) { return 12 * extent.count(); }
};
TUTTI_SHARE_KERNEL(QuadraticTerms);

struct DecayAndStep {
  float* weights;
  const float* direction;
  float shrink;
  float step_size;

  TUTTI_KERNEL void operator()(Index i) const {
    weights[i] = weights[i] * shrink - step_size * direction[i];
  }

  static Index bytes(const Extent& extent) { return 12 * extent.count(); }
};
TUTTI_SHARE_KERNEL(DecayAndStep);

}  // namespace tutti::optim
