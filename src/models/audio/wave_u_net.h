// The encoder and decoder on waveforms that Demucs and CleanUNet share.
#pragma once

#include <functional>

#include "models/architecture.h"
#include "nn/builder.h"

namespace tutti::models {

struct WaveUNetOptions {
  Index hidden;
  Index depth;
  Index kernel;
  Index stride;
  double growth;
  Index max_hidden;
};

WaveUNetOptions read_wave_u_net(const recipe::Table& table, const WaveUNetOptions& defaults);

/// The shortest length of at least `length` that every strided convolution covers exactly.
Length covered_length(Length length, const WaveUNetOptions& options);

/// `bottleneck` must keep its input's shape.
Value wave_u_net(const nn::Builder& net, Value x, Index outputs, const WaveUNetOptions& options,
                 const std::function<Value(Value)>& bottleneck);

/// Pulls each convolution's weight, and the bias that follows it, towards a deviation of 0.1.
void rescale_convolutions(const ParameterLayout& layout, std::span<float> weights);

}  // namespace tutti::models
