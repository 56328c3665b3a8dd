// Batch norm's sweeps over [rows, channels]. They take in a bias and a ReLU before it, an
// activation after it, or an add and a ReLU after it.
#pragma once

#include "ops/elementwise/functions_kernels.h"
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

// What follows the norm. A floor of -infinity does nothing.
struct ThenFloor {
  float floor;
  TUTTI_KERNEL auto value(const auto& /*at*/, const auto& z) const { return floored(z, floor); }
  TUTTI_KERNEL auto gradient(const auto& /*at*/, const auto& z, const auto& dy) const {
    return passed_over(z, floor, dy);
  }
};

struct ThenSilu {
  TUTTI_KERNEL static auto value(const auto& /*at*/, const auto& z) {
    return lanewise([](float each) { return Silu{}.value(each); }, z);
  }
  TUTTI_KERNEL static auto gradient(const auto& /*at*/, const auto& z, const auto& dy) {
    return lanewise([](float each, float d) { return Silu{}.gradient(each, d); }, z, dy);
  }
};

struct ThenPrelu {
  const float* slopes;
  TUTTI_KERNEL auto value(const auto& at, const auto& z) const { return gradient(at, z, z); }
  TUTTI_KERNEL auto gradient(const auto& at, const auto& z, const auto& dy) const {
    return lanewise([](float each, float d, float slope) { return each > 0 ? d : slope * d; }, z,
                    dy, at.load(slopes));
  }
  TUTTI_KERNEL static auto slope_gradient(const auto& z, const auto& dy) {
    return lanewise([](float each, float d) { return each > 0 ? 0.0F : each * d; }, z, dy);
  }
};

/// y = after((x - mean)·scale + bias).
template <class Input, class After = ThenFloor>
struct Affine {
  Input input;
  const float* factors;
  const float* bias;
  After after;

  TUTTI_KERNEL auto centred(const auto& at, const auto& x) const { return x - at.load(factors); }
  TUTTI_KERNEL auto scale(const auto& at) const { return at.load(factors + input.channels); }
  TUTTI_KERNEL auto normed(const auto& at, const auto& x) const {
    return centred(at, x) * scale(at) + at.load(bias);
  }
  TUTTI_KERNEL auto input_gradient(const auto& at, const auto& x, const float* dy,
                                   const float* corrections) const {
    const auto passed = after.gradient(at, normed(at, x), at.load(dy, input.channels));
    return scale(at) *
           (passed - at.load(corrections) - centred(at, x) * at.load(corrections + input.channels));
  }
};

template <class Input, class After>
struct ApplyAffine {
  Affine<Input, After> affine;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, affine.input.channels, affine.after.value(at, affine.normed(at, affine.input(at))));
  }
};
TUTTI_SHARE_KERNEL(ApplyAffine<AsItIs, ThenFloor>);
TUTTI_SHARE_KERNEL(ApplyAffine<AsItIs, ThenSilu>);
TUTTI_SHARE_KERNEL(ApplyAffine<AsItIs, ThenPrelu>);
TUTTI_SHARE_KERNEL(ApplyAffine<AfterRelu, ThenFloor>);

template <class Input, class After>
struct AffineSums {
  static constexpr Form kForm = Form::ColumnSums;
  Affine<Input, After> affine;
  const float* dy;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto x = affine.input(at);
    const auto z = affine.normed(at, x);
    const auto d = at.load(dy, affine.input.channels);
    const auto passed = affine.after.gradient(at, z, d);
    if constexpr (std::is_same_v<After, ThenPrelu>) {
      return std::array{passed, passed * affine.centred(at, x), After::slope_gradient(z, d)};
    } else {
      return std::array{passed, passed * affine.centred(at, x)};
    }
  }
};
TUTTI_SHARE_KERNEL(AffineSums<AsItIs, ThenFloor>);
TUTTI_SHARE_KERNEL(AffineSums<AsItIs, ThenSilu>);
TUTTI_SHARE_KERNEL(AffineSums<AsItIs, ThenPrelu>);
TUTTI_SHARE_KERNEL(AffineSums<AfterRelu, ThenFloor>);

template <class Keep>
struct ApplyAffineAddRelu {
  Affine<AsItIs> affine;
  const float* skip;
  float* y;
  Keep keep;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const Index channels = affine.input.channels;
    const auto sum = affine.normed(at, affine.input(at)) + at.load(skip, channels);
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

template <class After>
struct AffineInputGradient {
  Affine<AsItIs, After> affine;
  const float* dy;
  const float* corrections;
  float* dx;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(dx, affine.input.channels,
             affine.input_gradient(at, affine.input(at), dy, corrections));
  }
};
TUTTI_SHARE_KERNEL(AffineInputGradient<ThenFloor>);
TUTTI_SHARE_KERNEL(AffineInputGradient<ThenSilu>);
TUTTI_SHARE_KERNEL(AffineInputGradient<ThenPrelu>);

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
