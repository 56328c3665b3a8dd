#include "losses/spectral/spectral_comparison.h"

#include <algorithm>

#include "losses/spectral/mel_kernels.h"

namespace tutti::losses {

SpectralComparison::SpectralComparison(Graph& graph, const Resolution& resolution,
                                       const SpectralOptions& options)
    : frame_{resolution.fft_size, 1},
      band_(resolution.mel ? Range{0, resolution.mel->count()} : resolution.band),
      rule_{options.eps, options.compression.value_or(1), options.squared ? 1.0F : 0.0F},
      plain_(options.means() == kSpectralMeans),
      compressed_(options.compression.has_value()) {
  if (resolution.mel) filters_ = graph.constant(resolution.mel->packed());
}

Index SpectralComparison::scratch_floats() const {
  return filters_ ? std::max(2 * frame_.bin_stride(), elements() + 2) : 0;
}

template <template <bool> class Band, template <bool> class Mel, class Spectra>
void SpectralComparison::run(Pass& pass, const Spectra& tile, Index rows) const {
  if (!filters_) {
    return compressed_ ? pass.run(Band<true>{tile, band_, rule_}, rows)
                       : pass.run(Band<false>{tile, band_, rule_}, rows);
  }
  const float* packed = pass.read(*filters_);
  const Index bins = frame_.bins();
  const MelWeights mel{packed, packed + bins, packed + 2 * bins, packed + 3 * bins, elements()};
  return compressed_ ? pass.run(Mel<true>{tile, mel, rule_}, rows)
                     : pass.run(Mel<false>{tile, mel, rule_}, rows);
}

void SpectralComparison::compare(Pass& pass, const SpectraToCompare& tile, Index rows) const {
  if (!plain_) return run<CompareBand, CompareMel>(pass, tile, rows);
  pass.run(CompareSpectra{tile.estimate, tile.reference, tile.kept, tile.partials, tile.bins,
                          tile.bin_stride, rule_.eps},
           rows);
}

void SpectralComparison::differentiate(Pass& pass, const ComparedSpectra& tile, Index rows) const {
  if (!plain_) return run<BandGradient, MelGradient>(pass, tile, rows);
  pass.run(SpectrumGradient{.estimate = tile.estimate,
                            .reference_magnitude = tile.kept,
                            .d_means = tile.d_means,
                            .gradient = tile.gradient,
                            .means_stride = tile.means_stride,
                            .frames = tile.frames,
                            .fft_size = tile.fft_size,
                            .bin_stride = tile.bin_stride,
                            .per_element = tile.per_element,
                            .eps = rule_.eps},
           rows);
}

}  // namespace tutti::losses
