// Operations with their parameters, named and initialised as in PyTorch.
// Sequences are [examples, time, channels], and images [examples, height, width, channels].
#pragma once

#include "nn/builder.h"
#include "ops/convolution/window.h"
#include "ops/sequence/attention.h"

namespace tutti::nn {

struct ConvOptions {
  Index channels;
  ops::Sizes kernel = 1;
  ops::Sizes stride = 1;
  ops::Padding padding = 0;
  ops::Sizes dilation = 1;
  Index groups = 1;
  bool bias = true;
  /// Learns the length and the direction of each filter apart, as `weight_g` and `weight_v`.
  bool weight_norm = false;
  /// Divides the whole weight by its norm, and learns one `scale` for it.
  bool unit_norm = false;
  /// 1-D on [examples, time, frequency, channels], along frequency. Heights are ignored.
  bool per_frame = false;
};

/// 1-D or 2-D, by the rank of `x`.
Value conv(const Builder& net, Value x, const ConvOptions& options);
Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     ops::Sizes output_padding = 0);
Value linear(const Builder& net, Value x, Index channels, bool bias = true);

struct LinearOptions {
  Index channels;
  bool bias = true;
  bool weight_norm = false;
  /// Any but that of time.
  Index axis = -1;
};
Value linear(const Builder& net, Value x, const LinearOptions& options);

/// The `weight` of a linear layer alone.
Value linear_weight(const Builder& net, Index outputs, Index inputs, bool weight_norm);

/// A learnt tensor that broadcasts against `x`, and varies along those of `axes` that are not time.
/// Files hold it without its other axes.
Value parameter_along(const Builder& net, std::string_view name, Value x, std::vector<Index> axes,
                      double initial);

/// With one slope, or one for each channel.
Value prelu(const Builder& net, Value x, bool per_channel);

/// Self-attention between four square projections without biases, named as in CleanUNet.
Value attention(const Builder& net, Value x, const ops::AttentionOptions& options);

/// PyTorch's MultiheadAttention of `x` with itself.
Value multihead_attention(const Builder& net, Value x, const ops::AttentionOptions& options);

struct RecurrentOptions {
  Index hidden;
  Index layers = 1;
  bool bidirectional = false;
  Index axis = 1;
  bool weight_norm = false;
};

Value lstm(const Builder& net, Value x, const RecurrentOptions& options);
Value gru(const Builder& net, Value x, const RecurrentOptions& options);

}  // namespace tutti::nn
