// Networks that tell real waveforms from generated ones. Each takes [examples, time, 1].
#pragma once

#include "nn/builder.h"

namespace tutti::losses {

/// The output of each layer. The last is a score for each place, higher where it seems real.
using Features = std::vector<Value>;

/// HiFi-GAN's, which sees every `period`th sample as one sequence. The signal must be longer than
/// that.
Features period_discriminator(const nn::Builder& net, Value x, Index period,
                              const std::vector<Index>& channels);

struct SpectrogramDiscriminatorOptions {
  Index fft_size;
  Index hop;
  Index channels;
};

/// UnivNet's, but on compressed magnitudes, in which the quiet treble counts too.
Features spectrogram_discriminator(const nn::Builder& net, Value x,
                                   const SpectrogramDiscriminatorOptions& options);

}  // namespace tutti::losses
