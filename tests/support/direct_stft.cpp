#include "support/direct_stft.h"

#include <cmath>
#include <complex>
#include <numbers>

namespace tutti::test {
namespace {

double angle(Index part, Index whole) {
  return 2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<double> magnitudes(const std::vector<double>& x, const std::array<Index, 3>& resolution,
                               bool tensorflow) {
  const auto [size, hop, window] = resolution;
  const Index time = std::ssize(x);
  const Index frame = tensorflow ? window : size;
  const Index offset = (frame - window) / 2;
  const Index period = tensorflow ? window - window % 2 : window;
  std::vector<std::complex<double>> roots(size);
  for (Index i = 0; i < size; ++i) roots[i] = std::polar(1.0, -angle(i, size));

  std::vector<double> result;
  for (Index start = -(size / 2); start + frame <= time + size / 2; start += hop) {
    std::vector<std::complex<double>> bins(size / 2 + 1);
    for (Index i = 0; i < window; ++i) {
      const Index t = std::abs(start + offset + i);
      const double value =
          x[t < time ? t : 2 * (time - 1) - t] * (1 - std::cos(angle(i, period))) / 2;
      for (Index k = 0; k <= size / 2; ++k) bins[k] += value * roots[k * (offset + i) % size];
    }
    for (const auto& bin : bins) result.push_back(std::sqrt(std::max(std::norm(bin), 1e-7)));
  }
  return result;
}

}  // namespace

std::array<double, 2> DirectStft::operator()(const Batch& estimate, const Batch& reference) const {
  const std::size_t group = per_example ? 1 : estimate.size();
  const double share =
      static_cast<double>(group) / static_cast<double>(estimate.size() * resolutions.size());
  std::array<double, 2> terms{};
  for (const auto& resolution : resolutions) {
    for (std::size_t first = 0; first < estimate.size(); first += group) {
      double error = 0;
      double energy = 0;
      double distance = 0;
      double elements = 0;
      for (std::size_t e = first; e < first + group; ++e) {
        const std::vector<double> got = magnitudes(estimate[e], resolution, tensorflow);
        const std::vector<double> wanted = magnitudes(reference[e], resolution, tensorflow);
        for (std::size_t i = 0; i < got.size(); ++i, ++elements) {
          error += std::pow(wanted[i] - got[i], 2);
          energy += std::pow(wanted[i], 2);
          distance += std::abs(std::log(wanted[i]) - std::log(got[i]));
        }
      }
      const double floor =
          reference_floor * std::sqrt(elements * 3 * static_cast<double>(resolution[2]) / 8);
      terms[0] += share * std::sqrt(error) / std::max(std::sqrt(energy), floor);
      terms[1] += share * distance / elements;
    }
  }
  return terms;
}

}  // namespace tutti::test
