#include "cpu/fft/fft_routines.h"

#if defined(__FMA__)
#include <immintrin.h>
#endif

#define TUTTI_TARGET
#include "cpu/fft/stft_comparison_loops.h"

namespace tutti::cpu {
namespace {

struct BaselineLanes {
#if defined(__FMA__)
  using Vector = float __attribute__((vector_size(32)));
  static Vector broadcast(float x) { return _mm256_set1_ps(x); }
  static Vector mul_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
  static Vector sqrt(Vector x) { return _mm256_sqrt_ps(x); }
#else
  using Vector = float __attribute__((vector_size(16)));
  static Vector broadcast(float x) { return Vector{x, x, x, x}; }
  static Vector mul_add(Vector a, Vector b, Vector c) { return a * b + c; }
  static Vector sqrt(Vector x) {
    return Vector{sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
  }
#endif
};

}  // namespace

const FftRoutines& baseline_fft() { return kFftRoutines<BaselineLanes>; }

}  // namespace tutti::cpu
