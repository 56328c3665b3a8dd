// Every term of the STFT loss, and their comparison over a band of bins. A row is one frame of a
// tile. `kCompressed` says whether the power-law terms are worked out.
#pragma once

#include <array>

#include "device/maths.h"
#include "losses/spectral/spectral_means_kernels.h"

// To vectorise these loops, GCC must inline their long callbacks, which it does only if it is not
// forced to inline the kernel first. It must also keep their structs in registers, so none is
// const.
#if defined(__CUDACC__)
#define TUTTI_LONG_KERNEL TUTTI_KERNEL
#else
#define TUTTI_LONG_KERNEL
#endif

namespace tutti::losses {

// The means that follow the three plain ones.
constexpr Index kLinearDistance = 3;
constexpr Index kCompressedMagnitude = 4;
constexpr Index kCompressedComplex = 5;
constexpr Index kAllSpectralMeans = 6;

struct SpectralRule {
  float eps;
  float compression;
  /// 1 for squared distances and 0 for absolute ones: a factor, so that loops have no branch.
  float squared;

  TUTTI_KERNEL float magnitude(const Complex& z) const {
    return sqrtf(maths::at_least(power_of(z), eps));
  }
  TUTTI_KERNEL float distance(float x) const { return (1 - squared) * fabsf(x) + squared * x * x; }
  TUTTI_KERNEL float distance_slope(float x) const {
    return (1 - squared) * maths::sign(x) + squared * 2 * x;
  }
};

/// The gradient of each mean, for one of its elements. It is halved, as SpectrumGradient explains.
using SpectralWeights = std::array<float, kAllSpectralMeans>;

/// A magnitude of the estimate, and the reference's.
template <bool kCompressed>
struct MagnitudePair {
  SpectralRule rule;
  float got;
  float wanted;
  float log_ratio;
  // M^(compression − 1), which compresses a magnitude and a complex bin alike.
  float got_gain = 0;
  float wanted_gain = 0;

  TUTTI_KERNEL MagnitudePair(const SpectralRule& chosen, float estimate, float reference)
      : rule(chosen), got(estimate), wanted(reference) {
    if constexpr (kCompressed) {
      const float log_got = maths::log(got);
      const float log_wanted = maths::log(wanted);
      log_ratio = log_got - log_wanted;
      got_gain = maths::exp((rule.compression - 1) * log_got);
      wanted_gain = maths::exp((rule.compression - 1) * log_wanted);
    } else {
      log_ratio = maths::log(got / wanted);
    }
  }

  TUTTI_KERNEL float compressed_error(float estimate, float reference) const {
    return kCompressed ? got_gain * estimate - wanted_gain * reference : 0.0F;
  }

  TUTTI_KERNEL std::array<float, kAllSpectralMeans> terms(float complex_error_power) const {
    const float error = got - wanted;
    const float compressed = compressed_error(got, wanted);
    return {error * error,        wanted * wanted,         rule.distance(log_ratio),
            rule.distance(error), compressed * compressed, complex_error_power};
  }

  /// By `got`, of all terms but the complex one.
  TUTTI_KERNEL float slope(const SpectralWeights& w) const {
    const float error = got - wanted;
    const float plain = 2 * w[kErrorPower] * error +
                        w[kLogDistance] * rule.distance_slope(log_ratio) * (1.0F / got) +
                        w[kLinearDistance] * rule.distance_slope(error);
    if constexpr (!kCompressed) return plain;
    return plain + 2 * w[kCompressedMagnitude] * rule.compression * got_gain *
                       compressed_error(got, wanted);
  }
};

/// A tile on the way forward.
struct SpectraToCompare {
  const Complex* estimate;
  const Complex* reference;
  /// What the backward pass needs besides the estimate's spectrum.
  float* kept;
  float* scratch;
  double* partials;
  Index bins;
  Index bin_stride;

  template <class Team, class Sums>
  TUTTI_KERNEL void store(Index row, const Team& team, const Sums& sums) const {
    team.once([&] {
      for (Index j = 0; j < kAllSpectralMeans; ++j) partials[row * kAllSpectralMeans + j] = sums[j];
    });
  }
};

/// A tile on the way back.
struct ComparedSpectra {
  const Complex* estimate;
  const float* kept;
  float* scratch;
  /// Of the tile's first example.
  const double* d_means;
  Complex* gradient;
  Index means_stride;
  Index frames;
  Index fft_size;
  Index bin_stride;
  double per_element;

  TUTTI_KERNEL SpectralWeights weights(Index row) const {
    const double* d = d_means + row / frames * means_stride;
    SpectralWeights w{};
    for (Index j = 0; j < kAllSpectralMeans; ++j) w[j] = static_cast<float>(d[j] * per_element / 2);
    return w;
  }
};

// Keeps the band of the reference: its real parts, and then its imaginary parts.
template <bool kCompressed>
struct CompareBand {
  static constexpr Form kForm = Form::Rows;
  SpectraToCompare tile;
  Range band;
  SpectralRule rule;

  template <class Team>
  TUTTI_LONG_KERNEL void operator()(Index row, const Team& team) const {
    const Complex* estimate = tile.estimate + row * tile.bin_stride + band.first;
    const Complex* reference = tile.reference + row * tile.bin_stride + band.first;
    float* kept = tile.kept + row * 2 * band.count;
    const auto sums = team.sum(band.count, [&](Index k) {
      Complex x{estimate[k].re, estimate[k].im};
      Complex s{reference[k].re, reference[k].im};
      kept[k] = s.re;
      kept[band.count + k] = s.im;
      MagnitudePair<kCompressed> pair(rule, rule.magnitude(x), rule.magnitude(s));
      return pair.terms(
          power_of({pair.compressed_error(x.re, s.re), pair.compressed_error(x.im, s.im)}));
    });
    tile.store(row, team, sums);
  }
};
TUTTI_SHARE_KERNEL(CompareBand<false>);
TUTTI_SHARE_KERNEL(CompareBand<true>);

// Under the floor a magnitude is constant, but a compressed bin is still proportional to the bin.
// So the complex term alone moves a silent estimate.
template <bool kCompressed>
struct BandGradient {
  static constexpr Form kForm = Form::Rows;
  ComparedSpectra tile;
  Range band;
  SpectralRule rule;

  template <class Team>
  TUTTI_LONG_KERNEL void operator()(Index row, const Team& team) const {
    const SpectralWeights w = tile.weights(row);
    const Complex* estimate = tile.estimate + row * tile.bin_stride + band.first;
    const float* kept = tile.kept + row * 2 * band.count;
    Complex* all = tile.gradient + row * tile.bin_stride;
    Complex* out = all + band.first;
    team.each(band.first, [&](Index k) { all[k] = {0, 0}; });
    team.each(tile.fft_size / 2 + 1 - band.first - band.count, [&](Index k) {
      out[band.count + k] = {0, 0};
    });
    team.each(band.count, [&](Index k) {
      Complex x{estimate[k].re, estimate[k].im};
      Complex s{kept[k], kept[band.count + k]};
      MagnitudePair<kCompressed> pair(rule, rule.magnitude(x), rule.magnitude(s));
      const float inverse = 1.0F / pair.got;
      const float pull = 2 * w[kCompressedComplex] * pair.got_gain;
      Complex direct{pull * pair.compressed_error(x.re, s.re),
                     pull * pair.compressed_error(x.im, s.im)};
      const float through_gain =
          (rule.compression - 1) * (direct.re * x.re + direct.im * x.im) * inverse;
      const float factor = power_of(x) < rule.eps ? 0.0F : (pair.slope(w) + through_gain) * inverse;
      out[k].re = factor * x.re + direct.re;
      out[k].im = factor * x.im + direct.im;
    });
    team.once([&] { double_real_bins(all, tile.fft_size); });
  }
};
TUTTI_SHARE_KERNEL(BandGradient<false>);
TUTTI_SHARE_KERNEL(BandGradient<true>);

}  // namespace tutti::losses
