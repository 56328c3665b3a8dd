#include <complex>
#include <numbers>

#include "cpu/fft/real_fft.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

using ExactBins = std::vector<std::complex<double>>;

ExactBins roots_of_unity(Index size) {
  ExactBins roots(size);
  for (Index k = 0; k < size; ++k) roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / size);
  return roots;
}

template <class Frame>
std::complex<double> direct_bin(const Frame& frame, const ExactBins& roots, Index k) {
  std::complex<double> sum;
  for (Index n = 0; n < std::ssize(frame); ++n)
    sum += double{frame[n]} * roots[k * n % std::ssize(roots)];
  return sum;
}

void check_fft(Index size, Index rows) {
  const Fft shape{size, rows};
  // Without the last row's padding, so that the sanitizer sees any step into it.
  const Samples x = uniform_noise((rows - 1) * shape.sample_stride() + size, size);
  std::vector<Complex> bins((rows - 1) * shape.bin_stride() + shape.bins());
  RealFft fft(size);
  fft.forward(x.data(), bins.data(), rows);
  const ExactBins roots = roots_of_unity(size);
  for (Index row = 0; row < rows; ++row) {
    const auto frame = std::span(x).subspan(row * shape.sample_stride(), size);
    Complex* spectrum = &bins[row * shape.bin_stride()];
    for (Index k = row % 3; k < shape.bins(); k += 1 + size / 200) {
      const std::complex<double> got(spectrum[k].re, spectrum[k].im);
      ASSERT_LT(std::abs(got - direct_bin(frame, roots, k)), 6e-7 * std::sqrt(size))
          << size << " " << k;
    }
    spectrum[0].im = 0;
    if (size % 2 == 0) spectrum[size / 2].im = 0;
  }
  Samples back = x;
  for (Index row = 0; row < rows; ++row) std::fill_n(&back[row * shape.sample_stride()], size, NAN);
  fft.inverse(bins.data(), back.data(), rows);
  for (Index i = 0; i < std::ssize(back); ++i) {
    if (i % shape.sample_stride() < size) back[i] /= static_cast<float>(size);
  }
  EXPECT_TRUE(all_near(back, x, 1.5e-6)) << size;
}

TEST(RealFft, EverySizeMatchesTheDirectSumAndInverts) {
  for (Index size = 1; size <= 130; ++size) check_fft(size, 1 + size % 19);
  for (const Index size : {320, 400, 441, 512, 882, 1021, 1024, 2042, 2048, 4096})
    check_fft(size, 17);
  for (const Index size : {8192, 65535, 65536}) check_fft(size, 1);
}

TEST(RealFft, ARowHasTheSameBitsAloneAndBesideNans) {
  for (const Index size : {45, 94, 512}) {
    const Fft shape{size, 20};
    const Samples row = uniform_noise(size, 1);
    Samples rows(shape.count * shape.sample_stride(), NAN);
    std::ranges::copy(row, &rows[11 * shape.sample_stride()]);
    std::vector<Complex> alone(shape.bins());
    std::vector<Complex> all(shape.count * shape.bin_stride());
    RealFft fft(size);
    fft.forward(row.data(), alone.data());
    fft.forward(rows.data(), all.data(), shape.count);
    for (Index k = 0; k < shape.bins(); ++k) {
      ASSERT_EQ(all[11 * shape.bin_stride() + k].re, alone[k].re);
      ASSERT_EQ(all[11 * shape.bin_stride() + k].im, alone[k].im);
    }
  }
}

struct ComparedSignals {
  ComparedSignals(Index size, Index hop, Index length, Index frames)
      : window(uniform_noise(length, 1)),
        estimate(uniform_noise((frames - 1) * hop + length, 2)),
        reference(uniform_noise(std::ssize(estimate), 3)),
        work{size, hop, length, frames, 1e-2F, window.data(), estimate.data(), reference.data()} {}

  struct Result {
    std::array<double, 3> sums;
    std::array<Samples, 2> slopes;
    bool operator==(const Result&) const = default;
  };

  Result run(const FftRoutines& routines) {
    Result result{{}, {Samples(estimate.size()), Samples(estimate.size())}};
    work.sums = result.sums.data();
    work.error_slope = result.slopes[0].data();
    work.log_slope = result.slopes[1].data();
    const FftPlan plan(work.fft_size);
    const Index floats = routines.lanes * comparison_vectors(plan, work);
    const Buffer room = CpuDevice().allocate(bytes_of<float>(floats));
    std::fill_n(room.as<float>(), floats, NAN);
    routines.compare(plan, work, room.as<void>());
    return result;
  }

  /// With the estimate moved by `step` along `direction`.
  std::array<double, 3> definition(const Samples& direction, double step) const {
    const ExactBins roots = roots_of_unity(work.fft_size);
    std::array<double, 3> sums{};
    std::vector<double> x(window.size());
    std::vector<double> s(window.size());
    for (Index start = 0; start < work.frames * work.hop; start += work.hop) {
      for (Index n = 0; n < work.window_length; ++n) {
        x[n] = window[n] * (estimate[start + n] + step * direction[start + n]);
        s[n] = double{window[n]} * reference[start + n];
      }
      for (Index k = 0; k <= work.fft_size / 2; ++k) {
        const double floor = std::sqrt(double{work.eps});
        const double got = std::max(std::abs(direct_bin(x, roots, k)), floor);
        const double wanted = std::max(std::abs(direct_bin(s, roots, k)), floor);
        sums[0] += (got - wanted) * (got - wanted);
        sums[1] += wanted * wanted;
        sums[2] += std::abs(std::log(got / wanted));
      }
    }
    return sums;
  }

  Samples window, estimate, reference;
  StftComparison work;
};

TEST(StftComparison, MatchesItsDefinitionWithTheSameBitsInEveryWidth) {
  // One frame; runs that overlap many others; several rounds; gaps; odd and prime sizes; bins that
  // end with a group of them, or fill several.
  for (const auto [size, hop, length, frames] : {std::array<Index, 4>{16, 4, 16, 1},
                                                 {64, 1, 50, 37},
                                                 {32, 7, 21, 16},
                                                 {24, 1000, 24, 150},
                                                 {45, 11, 30, 67},
                                                 {46, 5, 46, 9},
                                                 {13, 20, 5, 33},
                                                 {2, 1, 2, 20},
                                                 {60, 9, 60, 5},
                                                 {66, 9, 33, 5},
                                                 {200, 50, 120, 3},
                                                 {135, 50, 120, 3}}) {
    SCOPED_TRACE(size);
    ComparedSignals signals(size, hop, length, frames);
    const ComparedSignals::Result got = signals.run(baseline_fft());
    if (avx512_fft() != nullptr) {
      EXPECT_TRUE(signals.run(*avx512_fft()) == got);
    }
    const Samples direction = uniform_noise(std::ssize(signals.estimate), 4);
    const auto sums = signals.definition(direction, 0);
    for (int j = 0; j < 3; ++j) EXPECT_NEAR(got.sums[j], sums[j], 2e-6 * sums[j]);
    const auto above = signals.definition(direction, 1e-8);
    const auto below = signals.definition(direction, -1e-8);
    for (std::size_t j = 0; j < 2; ++j) {
      double slope = 0;
      double norm = 0;
      for (std::size_t t = 0; t < direction.size(); ++t) {
        slope += double{got.slopes[j][t]} * direction[t];
        norm = std::hypot(norm, got.slopes[j][t]);
      }
      EXPECT_NEAR(slope, (above[2 * j] - below[2 * j]) / 2e-8, 1e-4 * norm);
    }
  }
}

}  // namespace
}  // namespace tutti::test
