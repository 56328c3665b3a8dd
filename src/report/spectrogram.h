// Spectrograms to look at.
#pragma once

#include "data/audio_file.h"
#include "data/image.h"

namespace tutti {

/// The decibels between the two ends of the colour scale.
constexpr int kSpectrogramRange = 80;

/// Power in dB, over all channels, in Hann windows of about 32 ms that overlap by half. Time runs
/// to the right, and frequency from half the rate in the top row down to zero.
Image spectrogram(const Audio& audio);

/// In colour, with `top` dB at the bright end of the scale.
Image painted_spectrogram(const Image& decibels, float top);

}  // namespace tutti
