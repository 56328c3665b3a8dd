// Batch norm's sweeps over [rows, channels]. They take in a bias and a ReLU before it, or a ReLU
// after it, with or without an add between.
#pragma once

#include "ops/elementwise/relu_signs_kernels.h"
#include "ops/norm/batch_moments_kernels.h"

namespace tutti::ops {

/// relu(x + bias).
struct AfterRelu {
  const float* x;
  const float* bias;
  Index channels;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    return floored(at.load(x, channels) + at.load(bias), 0);
  }
  TUTTI_KERNEL auto first_row(const auto& at) const {
    return floored(at.load(x) + at.load(bias), 0);
  }
};

// About the first row, since sums of x and x² lose the variance where the mean is large.
template <class Input>
struct ShiftedSums {
  static constexpr Form kForm = Form::ColumnSums;
  Input input;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto shifted = input(at) - input.first_row(at);
    return std::array{shifted, shifted * shifted};
  }
};
TUTTI_SHARE_KERNEL(ShiftedSums<AsItIs>);
TUTTI_SHARE_KERNEL(ShiftedSums<AfterRelu>);
TUTTI_SHARE_KERNEL(FinishColumns<FillMoments<AsItIs>>);
TUTTI_SHARE_KERNEL(FinishColumns<FillMoments<AfterRelu>>);

/// y = max((x - mean)·scale + bias, floor).
template <class Input>
struct Affine {
  Input input;
  const float* factors;
  const float* bias;
  float floor;

  TUTTI_KERNEL auto centred(const auto& at, const auto& x) const { return x - at.load(factors); }
  TUTTI_KERNEL auto scale(const auto& at) const { return at.load(factors + input.channels); }
  TUTTI_KERNEL auto before_floor(const auto& at, const auto& x) const {
    return centred(at, x) * scale(at) + at.load(bias);
  }
  TUTTI_KERNEL auto passed(const auto& at, const auto& x, const float* dy) const {
    return passed_over(before_floor(at, x), floor, at.load(dy, input.channels));
  }
  TUTTI_KERNEL auto input_gradient(const auto& at, const auto& x, const float* dy,
                                   const float* corrections) const {
    return scale(at) * (passed(at, x, dy) - at.load(corrections) -
                        centred(at, x) * at.load(corrections + input.channels));
  }
};

template <class Input>
struct ApplyAffine {
  Affine<Input> affine;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, affine.input.channels,
             floored(affine.before_floor(at, affine.input(at)), affine.floor));
  }
};
TUTTI_SHARE_KERNEL(ApplyAffine<AsItIs>);
TUTTI_SHARE_KERNEL(ApplyAffine<AfterRelu>);

template <class Input>
struct AffineSums {
  static constexpr Form kForm = Form::ColumnSums;
  Affine<Input> affine;
  const float* dy;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto x = affine.input(at);
    const auto passed = affine.passed(at, x, dy);
    return std::array{passed, passed * affine.centred(at, x)};
  }
};
TUTTI_SHARE_KERNEL(AffineSums<AsItIs>);
TUTTI_SHARE_KERNEL(AffineSums<AfterRelu>);

template <class Keep>
struct ApplyAffineAddRelu {
  Affine<AsItIs> affine;
  const float* skip;
  float* y;
  Keep keep;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const Index channels = affine.input.channels;
    const auto sum = affine.before_floor(at, affine.input(at)) + at.load(skip, channels);
    at.store(y, channels, floored(sum, 0));
    keep(at, sum);
  }
};
TUTTI_SHARE_KERNEL(ApplyAffineAddRelu<KeepNothing>);
TUTTI_SHARE_KERNEL(ApplyAffineAddRelu<KeepSigns>);

template <class Test>
struct AffineAddReluSums {
  static constexpr Form kForm = Form::ColumnSums;
  Affine<AsItIs> affine;
  Test test;
  const float* dy;
  /// The gradient of the sum, and so of both its terms.
  float* d_sum;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const Index channels = affine.input.channels;
    const auto centred = affine.centred(at, affine.input(at));
    const auto passed = passed_over(test(at), 0, at.load(dy, channels));
    at.store(d_sum, channels, passed);
    return std::array{passed, passed * centred};
  }
};
TUTTI_SHARE_KERNEL(AffineAddReluSums<AsItIs>);
TUTTI_SHARE_KERNEL(AffineAddReluSums<KeptSigns>);

struct AffineInputGradient {
  Affine<AsItIs> affine;
  const float* dy;
  const float* corrections;
  float* dx;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(dx, affine.input.channels,
             affine.input_gradient(at, affine.input(at), dy, corrections));
  }
};
TUTTI_SHARE_KERNEL(AffineInputGradient);

/// Goes on through the ReLU, and sums the gradient of its bias.
struct AffineReluInputGradient {
  static constexpr Form kForm = Form::ColumnSums;
  Affine<AfterRelu> affine;
  const float* dy;
  const float* corrections;
  float* dx;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto x = affine.input(at);
    const auto passed = passed_over(x, 0, affine.input_gradient(at, x, dy, corrections));
    at.store(dx, affine.input.channels, passed);
    return std::array{passed};
  }
};
TUTTI_SHARE_KERNEL(AffineReluInputGradient);

}  // namespace tutti::ops
