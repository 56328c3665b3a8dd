// Operations with their parameters, named and initialised as in PyTorch.
// Sequences are [examples, time, channels], and images [examples, height, width, channels].
#pragma once

#include "nn/builder.h"
#include "ops/convolution/window.h"
#include "ops/norm/batch_norm.h"

namespace tutti::nn {

struct ConvOptions {
  Index channels;
  ops::Sizes kernel = 1;
  ops::Sizes stride = 1;
  ops::Padding padding = 0;
  ops::Sizes dilation = 1;
  Index groups = 1;
  bool bias = true;
};

/// 1-D or 2-D, by the rank of `x`.
Value conv(const Builder& net, Value x, const ConvOptions& options);
Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     ops::Sizes output_padding = 0);
Value linear(const Builder& net, Value x, Index channels, bool bias = true);

/// Over all axes but the last. Inference uses the running statistics, and so does training where
/// they are frozen. They are of the global batch, and change only when a step is accepted.
Value batch_norm(const Builder& net, Value x, const ops::BatchNormOptions& options,
                 ops::Then then = ops::Then::Nothing);

/// Over the channels.
Value layer_norm(const Builder& net, Value x, double eps);

/// Self-attention between four square projections without biases, named as in CleanUNet.
Value causal_attention(const Builder& net, Value x, Index heads);

struct RecurrentOptions {
  Index hidden;
  Index layers = 1;
  bool bidirectional = false;
};

Value lstm(const Builder& net, Value x, const RecurrentOptions& options);
Value gru(const Builder& net, Value x, const RecurrentOptions& options);

}  // namespace tutti::nn
