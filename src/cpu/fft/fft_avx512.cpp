#include "cpu/fft/fft_routines.h"

// A program built without FMA would round in another way here than on other processors.
#if defined(__x86_64__) && defined(__FMA__)
#include <immintrin.h>

#define TUTTI_TARGET gnu::target("avx512f")
#include "cpu/fft/stft_comparison_loops.h"

namespace tutti::cpu {
namespace {

struct Avx512Lanes {
  using Vector = float __attribute__((vector_size(64)));
  [[TUTTI_TARGET]] static Vector broadcast(float x) { return _mm512_set1_ps(x); }
  [[TUTTI_TARGET]] static Vector mul_add(Vector a, Vector b, Vector c) {
    return _mm512_fmadd_ps(a, b, c);
  }
  // GCC 12 warns of the form without a mask.
  [[TUTTI_TARGET]] static Vector sqrt(Vector x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
};

}  // namespace

const FftRoutines* avx512_fft() {
  return __builtin_cpu_supports("avx512f") ? &kFftRoutines<Avx512Lanes> : nullptr;
}

}  // namespace tutti::cpu
#else
const tutti::cpu::FftRoutines* tutti::cpu::avx512_fft() { return nullptr; }
#endif
