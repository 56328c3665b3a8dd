#include "data/audio/augment/filters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cpu/fft/real_fft.h"

namespace tutti::data {
namespace {

// Both signal and taps are cut into blocks, so that one size of transform serves every length.
constexpr Index kFilterBlock = 4096;

struct alignas(64) PaddedBlock {
  std::array<float, 2 * kFilterBlock> samples{};
};

struct alignas(64) BlockSpectrum {
  std::array<Complex, kFilterBlock + 1> bins{};
};

std::vector<BlockSpectrum> spectra_of(cpu::RealFft& fft, std::span<const float> samples) {
  std::vector<BlockSpectrum> spectra(ceil_div(std::ssize(samples), kFilterBlock));
  for (Index i = 0; i < std::ssize(spectra); ++i) {
    const auto rest = samples.subspan(i * kFilterBlock);
    PaddedBlock block;
    std::copy_n(rest.begin(), std::min(kFilterBlock, std::ssize(rest)), block.samples.begin());
    fft.forward(block.samples.data(), spectra[i].bins.data());
  }
  return spectra;
}

void add_product(const BlockSpectrum& a, const BlockSpectrum& b, BlockSpectrum& sum) {
  for (Index k = 0; k <= kFilterBlock; ++k) {
    sum.bins[k].re += a.bins[k].re * b.bins[k].re - a.bins[k].im * b.bins[k].im;
    sum.bins[k].im += a.bins[k].re * b.bins[k].im + a.bins[k].im * b.bins[k].re;
  }
}

}  // namespace

double energy_of(const Channels& channels) {
  double total = 0;
  for (const Samples& channel : channels) {
    for (const double sample : channel) total += sample * sample;
  }
  return total;
}

float peak_of(const Channels& channels) {
  float peak = 0;
  for (const Samples& channel : channels) {
    for (const float sample : channel) peak = std::max(peak, std::abs(sample));
  }
  return peak;
}

void amplify(Channels& channels, float gain) {
  for (Samples& channel : channels) {
    for (float& sample : channel) sample *= gain;
  }
}

void set_energy(Channels& channels, double energy) {
  const double now = energy_of(channels);
  if (now > 0) amplify(channels, static_cast<float>(std::sqrt(energy / now)));
}

void add_scaled(Channels& sum, const Channels& other, double gain) {
  for (std::size_t c = 0; c < sum.size(); ++c) {
    for (std::size_t t = 0; t < sum[c].size(); ++t)
      sum[c][t] += static_cast<float>(gain * other[c][t]);
  }
}

Samples convolve(std::span<const float> signal, std::span<const float> taps, Index centre) {
  thread_local cpu::RealFft fft(2 * kFilterBlock);
  const Index end = centre + std::ssize(signal);
  const std::vector<BlockSpectrum> x = spectra_of(fft, signal);
  const std::vector<BlockSpectrum> h = spectra_of(fft, taps.first(std::min(end, std::ssize(taps))));
  Samples result(signal.size());
  for (Index i = 0; i * kFilterBlock < end; ++i) {
    BlockSpectrum sum;
    for (Index j = std::max<Index>(0, i + 1 - std::ssize(x)); j <= i && j < std::ssize(h); ++j) {
      add_product(x[i - j], h[j], sum);
    }
    PaddedBlock block;
    fft.inverse(sum.bins.data(), block.samples.data());
    const Index first = i * kFilterBlock;
    const Index last = std::min(first + 2 * kFilterBlock, end);
    for (Index t = std::max(first, centre); t < last; ++t) {
      result[t - centre] += block.samples[t - first] / (2 * kFilterBlock);
    }
  }
  return result;
}

// All, less the difference of two ideal low-pass filters, under a Hann window of 40 ms.
Samples band_stop(double low, double high, Index rate) {
  constexpr double kPi = std::numbers::pi;
  const Index half = rate / 50;
  const double radians = 2 * kPi / static_cast<double>(rate);
  Samples taps(2 * half + 1);
  taps[half] = static_cast<float>(1 - (high - low) * radians / kPi);
  for (Index i = 1; i <= half; ++i) {
    const auto t = static_cast<double>(i);
    const double band = (std::sin(high * radians * t) - std::sin(low * radians * t)) / (kPi * t);
    const double window = (1 + std::cos(kPi * t / static_cast<double>(half + 1))) / 2;
    taps[half - i] = taps[half + i] = static_cast<float>(-band * window);
  }
  return taps;
}

}  // namespace tutti::data
