// Biases and activations over [rows, channels]. Backward kernels also sum the bias's gradient.
#pragma once

#include <array>

#include "device/maths.h"

namespace tutti {

struct BiasForward {
  const float* x;
  const float* bias;
  float* y;
  Index channels;
  TUTTI_KERNEL void operator()(Index row, Index c) const {
    y[row * channels + c] = x[row * channels + c] + bias[c];
  }
};
TUTTI_SHARE_KERNEL(BiasForward);

struct ReluForward {
  const float* x;
  const float* bias;
  float* y;
  Index channels;
  TUTTI_KERNEL void operator()(Index row, Index c) const {
    y[row * channels + c] = maths::at_least(x[row * channels + c] + bias[c], 0.0F);
  }
};
TUTTI_SHARE_KERNEL(ReluForward);

struct ReluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  const float* y;
  const float* dy;
  float* dx;
  Index channels;
  float* partials;
  TUTTI_KERNEL std::array<float, 1> operator()(Index row, Index c) const {
    const Index i = row * channels + c;
    const float incoming = dy[i];
    const float passed = y[i] <= 0 ? 0.0F : incoming;
    dx[i] = passed;
    return {passed};
  }
};
TUTTI_SHARE_KERNEL(ReluBackward);

// `channels` counts those of y; x has twice as many.
struct GluForward {
  const float* x;
  const float* bias;
  float* y;
  Index channels;
  TUTTI_KERNEL void operator()(Index row, Index c) const {
    const Index i = 2 * row * channels + c;
    y[row * channels + c] = (x[i] + bias[c]) * maths::sigmoid(x[i + channels] + bias[channels + c]);
  }
};
TUTTI_SHARE_KERNEL(GluForward);

struct GluBackward {
  static constexpr Form kForm = Form::ColumnSums;
  const float* x;
  const float* bias;
  const float* dy;
  float* dx;
  Index channels;
  float* partials;
  TUTTI_KERNEL std::array<float, 2> operator()(Index row, Index c) const {
    const Index i = 2 * row * channels + c;
    const float gate = maths::sigmoid(x[i + channels] + bias[channels + c]);
    const float d_value = dy[row * channels + c] * gate;
    const float d_gate = d_value * (x[i] + bias[c]) * (1.0F - gate);
    dx[i] = d_value;
    dx[i + channels] = d_gate;
    return {d_value, d_gate};
  }
};
TUTTI_SHARE_KERNEL(GluBackward);

struct GluBackwardWithoutSums {
  GluBackward kernel;
  TUTTI_KERNEL void operator()(Index row, Index c) const { kernel(row, c); }
};
TUTTI_SHARE_KERNEL(GluBackwardWithoutSums);

}  // namespace tutti
