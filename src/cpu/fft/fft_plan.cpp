#include "cpu/fft/fft_plan.h"

#include <bit>
#include <complex>
#include <numbers>

namespace tutti::cpu {
namespace {

using Exact = std::complex<double>;

Exact root_of_unity(Index k, Index n) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(k % n) / static_cast<double>(n));
}

Complex rounded(Exact z) { return {static_cast<float>(z.real()), static_cast<float>(z.imag())}; }

/// Their product falls short of `length` if it has another prime factor.
std::vector<Index> radices_of(Index length) {
  std::vector<Index> radices;
  for (const Index radix : {7, 5, 3, 8, 4, 2}) {
    // Two fours are quicker than an eight and a two.
    for (; length % radix == 0 && !(radix == 8 && length == 16); length /= radix) {
      radices.push_back(radix);
    }
  }
  return radices;
}

bool has_stages(Index length) {
  for (const Index radix : radices_of(length)) length /= radix;
  return length == 1;
}

std::vector<FftStage> stages_of(Index length) {
  std::vector<FftStage> stages;
  for (const Index radix : radices_of(length)) {
    FftStage& stage = stages.emplace_back(FftStage{radix, length / radix});
    for (Index j = 0; j < stage.stride; ++j) {
      for (Index q = 1; q < radix; ++q)
        stage.twiddles.push_back(rounded(root_of_unity(j * q, length)));
    }
    for (Index q = 0; q < radix; ++q) stage.roots.push_back(rounded(root_of_unity(q, radix)));
    length = stage.stride;
  }
  return stages;
}

Index slot_of(Index k, const std::vector<FftStage>& stages) {
  Index slot = 0;
  for (const FftStage& stage : stages) {
    slot += k % stage.radix * stage.stride;
    k /= stage.radix;
  }
  return slot;
}

/// The stages themselves, slowly and in doubles.
void transform_exactly(std::vector<Exact>& x, const std::vector<FftStage>& stages) {
  for (const FftStage& stage : stages) {
    const Index block = stage.radix * stage.stride;
    std::vector<Exact> roots(block);
    for (Index k = 0; k < block; ++k) roots[k] = root_of_unity(k, block);
    std::vector<Exact> y(x.size());
    for (Index slot = 0; slot < std::ssize(x); ++slot) {
      const Index q = slot % block / stage.stride;
      for (Index n = slot % stage.stride; n < block; n += stage.stride) {
        y[slot] += x[slot - slot % block + n] * roots[n * q % block];
      }
    }
    x = std::move(y);
  }
}

}  // namespace

FftPlan::FftPlan(Index real_size)
    : size(real_size),
      points(packed() ? size / 2 : size),
      length(has_stages(points)
                 ? points
                 : static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * points - 1)))),
      stages(stages_of(length)) {
  for (Index k = 0; k < points; ++k) places.push_back(length == points ? slot_of(k, stages) : k);
  places.push_back(length);
  for (Index k = 0; packed() && 2 * k <= points; ++k) {
    untangling.push_back(rounded(Exact(0, -1) * root_of_unity(k, size)));
  }
  if (length == points) return;
  std::vector<Exact> filter(length);
  for (Index k = 0; k < points; ++k) {
    const Exact z = root_of_unity(k * k, 2 * points);
    chirp.push_back(rounded(z));
    filter[k] = filter[(length - k) % length] = std::conj(z) / static_cast<double>(length);
  }
  transform_exactly(filter, stages);
  for (const Exact z : filter) chirp_spectrum.push_back(rounded(z));
}

}  // namespace tutti::cpu
