// The STFT loss from its definition, in double, with a direct DFT.
#pragma once

#include <array>
#include <vector>

#include "core/index.h"
#include "support/parts.h"

namespace tutti::test {

struct DirectStft {
  /// FFT size, hop and window length.
  std::vector<std::array<Index, 3>> resolutions;
  bool tensorflow = false;
  bool per_example = false;
  double reference_floor = 0;

  using Batch = std::vector<std::vector<double>>;

  /// Spectral convergence and log magnitude.
  std::array<double, 2> operator()(const Batch& estimate, const Batch& reference) const;
};

}  // namespace tutti::test
