// What the STFT loss does with a tile of spectra, between the transform and its inverse. It takes
// the cheapest kernels that give the means that are wanted.
#pragma once

#include <optional>

#include "graph/pass.h"
#include "losses/spectral/spectral_means.h"
#include "losses/spectral/spectral_terms_kernels.h"

namespace tutti::losses {

class SpectralComparison {
 public:
  SpectralComparison(Graph& graph, const Resolution& resolution, const SpectralOptions& options);

  /// The constant that the operation must list among its inputs.
  const std::optional<Value>& filters() const { return filters_; }

  // For each frame: the values compared, and the floats that a tile needs.
  Index elements() const { return band_.count; }
  Index kept_floats() const { return plain_ ? frame_.bin_stride() : 2 * elements(); }
  Index scratch_floats() const;

  void compare(Pass& pass, const SpectraToCompare& tile, Index rows) const;
  void differentiate(Pass& pass, const ComparedSpectra& tile, Index rows) const;

 private:
  template <template <bool> class Band, template <bool> class Mel, class Spectra>
  void run(Pass& pass, const Spectra& tile, Index rows) const;

  Fft frame_;
  /// Of bins, or of mel filters.
  Range band_;
  std::optional<Value> filters_;
  SpectralRule rule_;
  bool plain_;
  bool compressed_;
};

}  // namespace tutti::losses
