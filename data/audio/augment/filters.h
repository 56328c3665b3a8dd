// Levels and linear filters, for mixing and augmenting.
#pragma once

#include "sound/channels.h"

namespace tutti::data {

double energy_of(const Channels& channels);
float peak_of(const Channels& channels);
/// Silence stays.
void set_energy(Channels& channels, double energy);
/// Over the length of `sum`.
void add_scaled(Channels& sum, const Channels& other, double gain);

/// As long as `signal`, with tap number `centre` at no delay. By FFT.
Samples convolve(std::span<const float> signal, std::span<const float> taps, Index centre);

/// Symmetric taps that take out a band. Its edges, in Hz, are about 80 Hz wide.
Samples band_stop(double low, double high, Index rate);

}  // namespace tutti::data
