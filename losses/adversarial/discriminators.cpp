#include "losses/adversarial/discriminators.h"

#include "nn/layers.h"
#include "ops/elementwise/activation.h"
#include "ops/shape/crop.h"
#include "ops/shape/reflect_pad.h"
#include "ops/shape/reshape.h"
#include "ops/spectral/spectrum.h"
#include "ops/spectral/stft.h"

namespace tutti::losses {
namespace {

struct DiscriminatorLayer {
  Index channels;
  ops::Sizes kernel;
  ops::Sizes stride = 1;
};

/// All but the last have a leaky ReLU.
Features features_of(const nn::Builder& net, Value x,
                     const std::vector<DiscriminatorLayer>& layers) {
  Features features;
  for (const auto& [channels, kernel, stride] : layers) {
    x = nn::conv(net / std::ssize(features), x,
                 {.channels = channels,
                  .kernel = kernel,
                  .stride = stride,
                  .padding = ops::same_padding(kernel),
                  .weight_norm = true});
    if (features.size() + 1 < layers.size()) x = ops::leaky_relu(x, 0.1F);
    features.push_back(x);
  }
  return features;
}

}  // namespace

Features period_discriminator(const nn::Builder& net, Value x, Index period,
                              const std::vector<Index>& channels) {
  if (const Index lacking = round_up(x.extent(1), period) - x.extent(1); lacking > 0) {
    x = ops::crop(ops::reflect_pad(x, lacking), 1, lacking, 0);
  }
  const Index length = x.extent(1) / period;
  x = ops::view(ops::permute(ops::reshape(x, 1, {length, period}), {0, 2, 1}), {-1, length, 1});
  std::vector<DiscriminatorLayer> layers;
  layers.reserve(channels.size() + 2);
  for (const Index width : channels) layers.push_back({width, 5, 3});
  layers.insert(layers.end(), {{channels.back(), 5}, {1, 3}});
  return features_of(net, x, layers);
}

Features spectrogram_discriminator(const nn::Builder& net, Value x,
                                   const SpectrogramDiscriminatorOptions& options) {
  const auto [fft_size, hop, channels] = options;
  x = ops::magnitudes(ops::stft(x, {fft_size, hop, ops::WindowFunction{}}), 0.3F, 1e-7F);
  // Frames are the height, and bins the width.
  const DiscriminatorLayer halving{channels, {3, 9}, {1, 2}};
  return features_of(net, ops::reshape(x, 2, {-1, 1}),
                     {{channels, {3, 9}}, halving, halving, halving, {channels, 3}, {1, 3}});
}

}  // namespace tutti::losses
