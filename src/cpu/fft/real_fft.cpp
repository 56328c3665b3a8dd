// An even size is transformed as a complex signal of half the length, z[n] = x[2n] + i·x[2n + 1],
// and untangled here. FFTW's own real transforms do that step with narrower vectors, and take half
// as long again.
#include "cpu/fft/real_fft.h"

#include <fftw3.h>

#include <cmath>
#include <mutex>
#include <numbers>
#include <vector>

#include "core/error.h"
#include "device/host_kernel.h"
#include "device/maths.h"

namespace tutti::cpu {
namespace {

/// FFTW allows only execution from several threads at once.
std::mutex& planner_mutex() {
  static std::mutex mutex;
  return mutex;
}

struct DestroyPlan {
  void operator()(fftwf_plan plan) const {
    const std::lock_guard lock(planner_mutex());
    fftwf_destroy_plan(plan);
  }
};
using Plan = std::unique_ptr<std::remove_pointer_t<fftwf_plan>, DestroyPlan>;
using Scratch = std::unique_ptr<float, decltype(&fftwf_free)>;

fftwf_complex* as_fftw(void* data) { return static_cast<fftwf_complex*>(data); }

// Four complex numbers.
using Quad = float __attribute__((vector_size(32), aligned(4), may_alias));

/// With b = conj(in[half - k]): out[k] = scale·(in[k] + b) + twiddle[k]·(in[k] - b), and
/// out[half - k] is the conjugate of the same with a minus between the terms, for 0 < k < half.
void untangle(const Complex* in, const Complex* twiddles, float scale, Index half, Complex* out) {
  constexpr Quad kConjugate = {1, -1, 1, -1, 1, -1, 1, -1};
  Index k = 1;
  for (; 2 * (k + 3) <= half; k += 4) {
    // The next row of a spectrum. Writing from both ends hides it from the processor's own guess.
    __builtin_prefetch(out + half + 2 * k);
    const Quad a = *reinterpret_cast<const Quad*>(in + k);
    const Quad far = *reinterpret_cast<const Quad*>(in + half - k - 3);
    const Quad w = *reinterpret_cast<const Quad*>(twiddles + k);
    const Quad b = __builtin_shufflevector(far, far, 6, 7, 4, 5, 2, 3, 0, 1) * kConjugate;
    const Quad even = (a + b) * scale;
    const Quad d = a - b;
    const Quad odd = d * __builtin_shufflevector(w, w, 0, 0, 2, 2, 4, 4, 6, 6) -
                     __builtin_shufflevector(d, d, 1, 0, 3, 2, 5, 4, 7, 6) *
                         __builtin_shufflevector(w, w, 1, 1, 3, 3, 5, 5, 7, 7) * kConjugate;
    const Quad mirrored = (even - odd) * kConjugate;
    *reinterpret_cast<Quad*>(out + half - k - 3) =
        __builtin_shufflevector(mirrored, mirrored, 6, 7, 4, 5, 2, 3, 0, 1);
    *reinterpret_cast<Quad*>(out + k) = even + odd;
  }
  for (; 2 * k <= half; ++k) {
    const Complex a = in[k];
    const Complex b = {in[half - k].re, -in[half - k].im};
    const Complex w = twiddles[k];
    const Complex even = {(a.re + b.re) * scale, (a.im + b.im) * scale};
    const Complex d = {a.re - b.re, a.im - b.im};
    const Complex odd = {d.re * w.re - d.im * w.im, d.im * w.re + d.re * w.im};
    out[half - k] = {even.re - odd.re, odd.im - even.im};
    out[k] = {even.re + odd.re, even.im + odd.im};
  }
}

}  // namespace

struct RealFft::State {
  /// Zero for an odd size, which FFTW transforms directly.
  Index half;
  Scratch scratch;
  Plan forward;
  Plan inverse;
  std::vector<Complex> forward_twiddles;
  std::vector<Complex> inverse_twiddles;

  Complex* packed() const { return reinterpret_cast<Complex*>(scratch.get()); }
};

RealFft::RealFft(Index size)
    : state_(new State{.half = size % 2 == 0 ? size / 2 : 0,
                       .scratch = {fftwf_alloc_real(size + 2), fftwf_free}}) {
  State& s = *state_;
  for (Index k = 0; 2 * k <= s.half; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size);
    const auto sine = static_cast<float>(std::sin(angle));
    const auto cosine = static_cast<float>(std::cos(angle));
    s.forward_twiddles.push_back({-sine / 2, -cosine / 2});
    s.inverse_twiddles.push_back({-sine, cosine});
  }
  const Scratch samples(fftwf_alloc_real(size), fftwf_free);
  fftwf_complex* bins = as_fftw(s.packed());
  const std::lock_guard lock(planner_mutex());
  if (s.half > 0) {
    const auto n = static_cast<int>(s.half);
    s.forward.reset(fftwf_plan_dft_1d(n, as_fftw(samples.get()), bins, -1, FFTW_ESTIMATE));
    s.inverse.reset(fftwf_plan_dft_1d(n, bins, as_fftw(samples.get()), 1, FFTW_ESTIMATE));
  } else {
    const auto n = static_cast<int>(size);
    s.forward.reset(fftwf_plan_dft_r2c_1d(n, samples.get(), bins, FFTW_ESTIMATE));
    s.inverse.reset(fftwf_plan_dft_c2r_1d(n, bins, samples.get(), FFTW_ESTIMATE));
  }
  if (!s.forward || !s.inverse) throw Error("FFTW cannot plan a transform of size {}", size);
}

RealFft::~RealFft() = default;

void RealFft::forward(const float* samples, Complex* bins) {
  const State& s = *state_;
  // FFTW's signatures are not const, but out-of-place forward plans leave their input alone.
  auto* input = const_cast<float*>(samples);
  if (s.half == 0) {
    fftwf_execute_dft_r2c(s.forward.get(), input, as_fftw(bins));
    return;
  }
  fftwf_execute_dft(s.forward.get(), as_fftw(input), as_fftw(s.packed()));
  const Complex first = s.packed()[0];
  bins[0] = {first.re + first.im, 0};
  untangle(s.packed(), s.forward_twiddles.data(), 0.5F, s.half, bins);
  bins[s.half] = {first.re - first.im, 0};
}

void RealFft::inverse(Complex* bins, float* samples) {
  const State& s = *state_;
  if (s.half == 0) {
    fftwf_execute_dft_c2r(s.inverse.get(), as_fftw(bins), samples);
    return;
  }
  s.packed()[0] = {bins[0].re + bins[s.half].re, bins[0].re - bins[s.half].re};
  untangle(bins, s.inverse_twiddles.data(), 1.0F, s.half, s.packed());
  fftwf_execute_dft(s.inverse.get(), as_fftw(s.packed()), as_fftw(samples));
}

}  // namespace tutti::cpu
