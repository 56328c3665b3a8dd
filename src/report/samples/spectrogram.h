// Spectrograms to look at.
#pragma once

#include "data/audio/io/audio_file.h"
#include "data/image/image.h"

namespace tutti::report {

/// The decibels between the two ends of the colour scale.
constexpr int kSpectrogramRange = 80;

/// Power in dB, over all channels, in Hann windows of about 32 ms that overlap by half. Time runs
/// to the right, and frequency from half the rate in the top row down to zero.
data::Image spectrogram(const data::Audio& audio);

/// In colour, with `top` dB at the bright end of the scale.
data::Image painted_spectrogram(const data::Image& decibels, float top);

}  // namespace tutti::report
