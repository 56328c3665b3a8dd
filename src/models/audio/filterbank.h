// Triangular bands over the places of a frequency axis.
#pragma once

#include <vector>

#include "core/index.h"

namespace tutti::models {

/// The height at `place` of a triangle that is 1 at the centre of `band`, and 0 at those of its
/// neighbours. The centres rise.
double triangle(const std::vector<double>& centres, Index band, Index place);

/// Whole bins from `first` to the last, at even steps of the ERB scale as far as they stay apart.
/// There must be at least as many bins as bands.
std::vector<double> erb_centres(Index bands, Index first, Index fft_size, Index sample_rate);

/// `bands` rows of `places` values each. The centres are evenly spaced, and each row sums to 1.
std::vector<std::vector<double>> even_bands(Index bands, Index places);

}  // namespace tutti::models
