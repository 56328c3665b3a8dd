// Triangular filters on Slaney's mel scale, each of unit area over frequency in Hz.
#pragma once

#include <vector>

#include "core/index.h"

namespace tutti::losses {

/// n filters have n + 2 corners, and so n + 1 spans. Filter m rises over span m and falls over the
/// next. Whole numbers are held as floats, as the constants of a graph are.
struct MelFilters {
  MelFilters(Index filters, Index fft_size, Index sample_rate, double min_hz, double max_hz);

  Index count() const { return std::ssize(starts) - 2; }
  /// What each filter makes of magnitudes that are all 1; zero if it holds no bin.
  std::vector<double> gains() const;
  /// The four vectors, one after another.
  std::vector<float> packed() const;

  // For each bin: its span, and its weights in the filters that rise and fall there.
  std::vector<float> spans;
  std::vector<float> rising;
  std::vector<float> falling;
  /// For each corner, the first bin at or above it.
  std::vector<float> starts;
};

}  // namespace tutti::losses
