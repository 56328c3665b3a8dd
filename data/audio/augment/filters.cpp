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

constexpr Fft kFilterFft{2 * kFilterBlock, Fft::kRowsAtOnce};
using BlockSpectrum = std::array<Complex, kFilterFft.bin_stride()>;

std::vector<BlockSpectrum> spectra_of(cpu::RealFft& fft, std::span<const float> samples) {
  const Index blocks = ceil_div(std::ssize(samples), kFilterBlock);
  std::vector<BlockSpectrum> spectra(blocks);
  for (Index first = 0; first < blocks; first += kFilterFft.count) {
    const Index count = std::min(kFilterFft.count, blocks - first);
    Samples padded(count * kFilterFft.size);
    for (Index i = 0; i < count; ++i) {
      const auto rest = samples.subspan((first + i) * kFilterBlock);
      std::copy_n(rest.begin(), std::min(kFilterBlock, std::ssize(rest)),
                  &padded[i * kFilterFft.size]);
    }
    fft.forward(padded.data(), spectra[first].data(), count);
  }
  return spectra;
}

void add_product(const BlockSpectrum& a, const BlockSpectrum& b, BlockSpectrum& sum) {
  for (Index k = 0; k <= kFilterBlock; ++k) {
    sum[k].re += a[k].re * b[k].re - a[k].im * b[k].im;
    sum[k].im += a[k].re * b[k].im + a[k].im * b[k].re;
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
  thread_local cpu::RealFft fft(kFilterFft.size);
  const Index end = centre + std::ssize(signal);
  const std::vector<BlockSpectrum> x = spectra_of(fft, signal);
  const std::vector<BlockSpectrum> h = spectra_of(fft, taps.first(std::min(end, std::ssize(taps))));
  Samples result(signal.size());
  const Index blocks = ceil_div(end, kFilterBlock);
  for (Index first = 0; first < blocks; first += kFilterFft.count) {
    const Index count = std::min(kFilterFft.count, blocks - first);
    std::vector<BlockSpectrum> sums(count);
    for (Index i = first; i < first + count; ++i) {
      for (Index j = std::max<Index>(0, i + 1 - std::ssize(x)); j <= i && j < std::ssize(h); ++j) {
        add_product(x[i - j], h[j], sums[i - first]);
      }
    }
    Samples padded(count * kFilterFft.size);
    fft.inverse(sums[0].data(), padded.data(), count);
    for (Index i = 0; i < count; ++i) {
      const Index start = (first + i) * kFilterBlock;
      for (Index t = std::max(start, centre); t < std::min(start + kFilterFft.size, end); ++t) {
        result[t - centre] += padded[i * kFilterFft.size + t - start] / kFilterFft.size;
      }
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
