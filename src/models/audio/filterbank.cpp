#include "models/audio/filterbank.h"

#include <algorithm>
#include <cmath>

namespace tutti::models {

double triangle(const std::vector<double>& centres, Index band, Index place) {
  const double offset = static_cast<double>(place) - centres[band];
  const Index neighbour = offset < 0 ? band - 1 : band + 1;
  if (neighbour < 0 || neighbour == std::ssize(centres)) return offset == 0 ? 1 : 0;
  return std::max(1 - offset / (centres[neighbour] - centres[band]), 0.0);
}

std::vector<double> erb_centres(Index bands, Index first, Index fft_size, Index sample_rate) {
  // The scale is the logarithm of this.
  const double per_bin = 0.00437 * static_cast<double>(sample_rate) / static_cast<double>(fft_size);
  const Index last = fft_size / 2;
  const double low = 1 + per_bin * static_cast<double>(first);
  const double high = 1 + per_bin * static_cast<double>(last);
  std::vector<double> centres(bands);
  for (Index band = 0; band < bands; ++band) {
    const double part = static_cast<double>(band) / static_cast<double>(bands - 1);
    const double bin = std::round((low * std::pow(high / low, part) - 1) / per_bin);
    centres[band] = band == 0 ? bin : std::max(bin, centres[band - 1] + 1);
  }
  return centres;
}

std::vector<std::vector<double>> even_bands(Index bands, Index places) {
  std::vector<double> centres(bands);
  for (Index band = 0; band < bands; ++band)
    centres[band] = static_cast<double>(band * (places - 1)) / static_cast<double>(bands - 1);
  std::vector rows(bands, std::vector<double>(places));
  for (Index band = 0; band < bands; ++band) {
    double sum = 0;
    for (Index place = 0; place < places; ++place)
      sum += rows[band][place] = triangle(centres, band, place);
    for (double& value : rows[band]) value /= sum;
  }
  return rows;
}

}  // namespace tutti::models
