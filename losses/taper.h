// The window functions of the STFT loss.
#pragma once

#include <vector>

#include "recipe/table.h"

namespace tutti {

/// a − b·cos θ + c·cos 2θ, or its square root. The default is Hann's.
struct Taper {
  double a = 0.5;
  double b = 0.5;
  double c = 0;
  bool root = false;

  /// θ goes round once in `period` samples.
  std::vector<float> samples(Index length, Index period) const;
  double mean_square() const { return root ? a : a * a + (b * b + c * c) / 2; }
};

/// Reads the key `window`.
Taper read_taper(const Table& table);

}  // namespace tutti
