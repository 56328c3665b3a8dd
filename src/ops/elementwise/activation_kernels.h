// Biases and activations over [rows, channels]. Backward kernels also sum the bias's gradient.
#pragma once

#include <array>

#include "ops/elementwise/pointwise_kernels.h"
#include "ops/elementwise/relu_signs_kernels.h"

namespace tutti::ops {

struct PlusBias {
  const float* x;
  const float* bias;
  /// From one row of x to the next.
  Index stride;
  TUTTI_KERNEL auto operator()(const auto& at) const { return at.load(x, stride) + at.load(bias); }
};

struct BiasForward {
  PlusBias input;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const { at.store(y, input.stride, input(at)); }
};
TUTTI_SHARE_KERNEL(BiasForward);

template <class Keep>
struct ReluForward {
  PlusBias input;
  float* y;
  Keep keep;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto x = input(at);
    at.store(y, input.stride, floored(x, 0));
    keep(at, x);
  }
};
TUTTI_SHARE_KERNEL(ReluForward<KeepNothing>);
TUTTI_SHARE_KERNEL(ReluForward<KeepSigns>);

/// `test` is over zero where the ReLU's input was.
template <class Test>
struct ReluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  Test test;
  const float* dy;
  float* dx;
  Index channels;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto passed = passed_over(test(at), 0, at.load(dy, channels));
    at.store(dx, channels, passed);
    return std::array{passed};
  }
};
TUTTI_SHARE_KERNEL(ReluBackward<AsItIs>);
TUTTI_SHARE_KERNEL(ReluBackward<PlusBias>);
TUTTI_SHARE_KERNEL(ReluBackward<KeptSigns>);

template <class Keep>
struct ReluAddForward {
  PlusBias input;
  const float* skip;
  float* y;
  Keep keep;
  TUTTI_KERNEL void operator()(const auto& at) const {
    const auto x = input(at);
    at.store(y, input.stride, floored(x, 0) + at.load(skip, input.stride));
    keep(at, x);
  }
};
TUTTI_SHARE_KERNEL(ReluAddForward<KeepNothing>);
TUTTI_SHARE_KERNEL(ReluAddForward<KeepSigns>);

struct LeakyReluForward {
  PlusBias input;
  float* y;
  LeakyRectifier function;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, input.stride, lanewise([&](float x) { return function.value(x); }, input(at)));
  }
};
TUTTI_SHARE_KERNEL(LeakyReluForward);

struct LeakyReluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  const float* y;
  const float* dy;
  float* dx;
  Index channels;
  LeakyRectifier function;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto passed = lanewise([&](float out, float d) { return function.gradient(out, d); },
                                 at.load(y, channels), at.load(dy, channels));
    at.store(dx, channels, passed);
    return std::array{passed};
  }
};
TUTTI_SHARE_KERNEL(LeakyReluBackward);

/// The two halves of a GLU's input. `channels` counts those of y; x has twice as many.
struct GluInput {
  const float* x;
  const float* bias;
  Index channels;

  TUTTI_KERNEL auto value(const auto& at) const { return PlusBias{x, bias, 2 * channels}(at); }
  TUTTI_KERNEL auto gate(const auto& at) const {
    return lanewise([](float each) { return maths::sigmoid(each); },
                    PlusBias{x + channels, bias + channels, 2 * channels}(at));
  }
};

struct GluForward {
  GluInput input;
  float* y;
  TUTTI_KERNEL void operator()(const auto& at) const {
    at.store(y, input.channels, input.value(at) * input.gate(at));
  }
};
TUTTI_SHARE_KERNEL(GluForward);

struct GluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  GluInput input;
  const float* dy;
  float* dx;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const Index channels = input.channels;
    const auto gate = input.gate(at);
    const auto d_value = at.load(dy, channels) * gate;
    const auto d_gate = d_value * input.value(at) * (1.0F - gate);
    at.store(dx, 2 * channels, d_value);
    at.store(dx + channels, 2 * channels, d_gate);
    return std::array{d_value, d_gate};
  }
};
TUTTI_SHARE_KERNEL(GluBackward);

struct GluBackwardWithoutSums {
  GluBackward kernel;
  TUTTI_KERNEL void operator()(const auto& at) const { kernel(at); }
};
TUTTI_SHARE_KERNEL(GluBackwardWithoutSums);

}  // namespace tutti::ops
