// Operations with their parameters, named and initialised as in PyTorch.
// Sequences are [examples, time, channels], and images [examples, height, width, channels].
#pragma once

#include "ops/builder.h"
#include "ops/window.h"

namespace tutti {

struct ConvOptions {
  Index channels;
  Sizes kernel = 1;
  Sizes stride = 1;
  Padding padding = 0;
  Sizes dilation = 1;
  Index groups = 1;
  bool bias = true;
};

/// 1-D or 2-D, by the rank of `x`.
Value conv(const Builder& net, Value x, const ConvOptions& options);
Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     Sizes output_padding = 0);
Value linear(const Builder& net, Value x, Index channels, bool bias = true);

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

}  // namespace tutti
