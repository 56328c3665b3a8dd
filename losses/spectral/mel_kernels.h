// The comparison of spectra through mel filters. A row is one frame of a tile.
#pragma once

#include "losses/spectral/spectral_terms_kernels.h"

namespace tutti::losses {

/// The vectors of MelFilters, on a device.
struct MelWeights {
  const float* spans;
  const float* rising;
  const float* falling;
  const float* starts;
  Index count;

  TUTTI_KERNEL float filter(Index m, const float* magnitudes) const {
    const auto peak = static_cast<Index>(starts[m + 1]);
    const auto end = static_cast<Index>(starts[m + 2]);
    float sum = 0;
    for (auto k = static_cast<Index>(starts[m]); k < peak; ++k) sum += rising[k] * magnitudes[k];
    for (Index k = peak; k < end; ++k) sum += falling[k] * magnitudes[k];
    return sum;
  }
};

// Keeps the filters' outputs: the estimate's, and then the reference's.
template <bool kCompressed>
struct CompareMel {
  static constexpr Form kForm = Form::Rows;
  SpectraToCompare tile;
  MelWeights mel;
  SpectralRule rule;

  template <class Team>
  TUTTI_LONG_KERNEL void operator()(Index row, const Team& team) const {
    const Index first = row * tile.bin_stride;
    float* got = tile.scratch + 2 * first;
    float* wanted = got + tile.bin_stride;
    float* kept = tile.kept + row * 2 * mel.count;
    team.each(tile.bins, [&](Index k) {
      got[k] = rule.magnitude(tile.estimate[first + k]);
      wanted[k] = rule.magnitude(tile.reference[first + k]);
    });
    team.each(mel.count, [&](Index m) {
      kept[m] = mel.filter(m, got);
      kept[mel.count + m] = mel.filter(m, wanted);
    });
    const auto sums = team.sum(mel.count, [&](Index m) {
      return MagnitudePair<kCompressed>(rule, kept[m], kept[mel.count + m]).terms(0);
    });
    tile.store(row, team, sums);
  }
};
TUTTI_SHARE_KERNEL(CompareMel<false>);
TUTTI_SHARE_KERNEL(CompareMel<true>);

// Each bin gathers from its two filters. A zero at either end stands for a filter that is not
// there.
template <bool kCompressed>
struct MelGradient {
  static constexpr Form kForm = Form::Rows;
  ComparedSpectra tile;
  MelWeights mel;
  SpectralRule rule;

  template <class Team>
  TUTTI_LONG_KERNEL void operator()(Index row, const Team& team) const {
    const SpectralWeights w = tile.weights(row);
    const Complex* estimate = tile.estimate + row * tile.bin_stride;
    const float* kept = tile.kept + row * 2 * mel.count;
    float* slopes = tile.scratch + row * (mel.count + 2);
    Complex* out = tile.gradient + row * tile.bin_stride;
    team.once([&] { slopes[0] = slopes[mel.count + 1] = 0; });
    team.each(mel.count, [&](Index m) {
      slopes[m + 1] = MagnitudePair<kCompressed>(rule, kept[m], kept[mel.count + m]).slope(w);
    });
    team.each(tile.fft_size / 2 + 1, [&](Index k) {
      Complex x{estimate[k].re, estimate[k].im};
      const auto span = static_cast<int>(mel.spans[k]);
      const float slope = mel.falling[k] * slopes[span] + mel.rising[k] * slopes[span + 1];
      const float factor = power_of(x) < rule.eps ? 0.0F : slope / rule.magnitude(x);
      out[k].re = factor * x.re;
      out[k].im = factor * x.im;
    });
    team.once([&] { double_real_bins(out, tile.fft_size); });
  }
};
TUTTI_SHARE_KERNEL(MelGradient<false>);
TUTTI_SHARE_KERNEL(MelGradient<true>);

}  // namespace tutti::losses
