// From the spectral means of each resolution to the terms of the STFT loss, and back.
#pragma once

#include <array>

#include "device/maths.h"
#include "losses/spectral/spectral_terms_kernels.h"

namespace tutti::losses {

constexpr Index kMaxResolutions = 16;

struct StftResolutions {
  Index count;
  /// The means of each.
  Index width;
  /// The least mean square that the reference counts as having.
  std::array<double, kMaxResolutions> floors;
};

/// The mean that each term comes from. The first is convergence; the others are plain averages.
struct StftTermSources {
  Index count;
  std::array<Index, kAllSpectralMeans> means;
};

struct StftTermsForward {
  const double* means;
  double* terms;
  StftResolutions resolutions;
  StftTermSources sources;

  TUTTI_KERNEL void operator()(Index row, Index term) const {
    double total = 0;
    for (Index r = 0; r < resolutions.count; ++r) {
      const double* m = means + (row * resolutions.count + r) * resolutions.width;
      const double mean = m[sources.means[term]];
      total += term == 0 ? sqrt(mean / maths::at_least(m[kReferencePower], resolutions.floors[r]))
                         : mean;
    }
    terms[row * sources.count + term] = total / static_cast<double>(resolutions.count);
  }
};
TUTTI_SHARE_KERNEL(StftTermsForward);

// The square root has no slope at zero, which is where identical signals land.
struct StftTermsBackward {
  const double* means;
  const double* d_terms;
  double* d_means;
  StftResolutions resolutions;
  StftTermSources sources;

  TUTTI_KERNEL void operator()(Index row, Index r) const {
    const Index at = (row * resolutions.count + r) * resolutions.width;
    const double* d = d_terms + row * sources.count;
    const auto count = static_cast<double>(resolutions.count);
    const double error = means[at + kErrorPower];
    const double reference = maths::at_least(means[at + kReferencePower], resolutions.floors[r]);
    for (Index j = 0; j < resolutions.width; ++j) d_means[at + j] = 0;
    d_means[at + kErrorPower] = error == 0 ? 0 : d[0] / (2 * count * sqrt(error * reference));
    for (Index term = 1; term < sources.count; ++term) {
      d_means[at + sources.means[term]] = d[term] / count;
    }
  }
};
TUTTI_SHARE_KERNEL(StftTermsBackward);

}  // namespace tutti::losses
