#include "cpu/gemm/gemm_tiles.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define TUTTI_TARGET gnu::target("avx2,fma")
#include "cpu/gemm/gemm_tile_loops.h"

namespace tutti::cpu {
namespace {

struct OneLane {
  using Vector [[gnu::vector_size(sizeof(float))]] = float;
  static constexpr int kStripVectors = 3;
  static constexpr int kSums = 12;
  [[TUTTI_TARGET]] static Vector broadcast(float x) { return Vector{x}; }
  [[TUTTI_TARGET]] static Vector mul_add(Vector a, Vector b, Vector c) {
    return Vector{__builtin_fmaf(a[0], b[0], c[0])};
  }
};

struct FourLanes {
  using Vector = __m128;
  static constexpr int kStripVectors = 2;
  static constexpr int kSums = 12;
  static void narrower(const Strips& product) { StripLoops<OneLane>::run(product); }
  [[TUTTI_TARGET]] static Vector broadcast(float x) { return _mm_set1_ps(x); }
  [[TUTTI_TARGET]] static Vector mul_add(Vector a, Vector b, Vector c) {
    return _mm_fmadd_ps(a, b, c);
  }
};

struct Avx2 {
  using Vector = __m256;
  static constexpr int kVectors = 2;
  static constexpr int kStripVectors = 3;
  static constexpr int kSums = 12;
  static void narrower(const Strips& product) { StripLoops<FourLanes>::run(product); }
  [[TUTTI_TARGET]] static Vector broadcast(float x) { return _mm256_set1_ps(x); }
  [[TUTTI_TARGET]] static Vector mul_add(Vector a, Vector b, Vector c) {
    return _mm256_fmadd_ps(a, b, c);
  }
  [[TUTTI_TARGET]] static float add_lanes(Vector x) {
    const Vector halves = _mm256_hadd_ps(x, x);
    return (halves[0] + halves[1]) + (halves[4] + halves[5]);
  }
};

}  // namespace

const TileSet* avx2_tiles() {
  static constexpr TileSet kSet = TileLoops<Avx2>::set("AVX2");
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kSet : nullptr;
}

}  // namespace tutti::cpu
#else
const tutti::cpu::TileSet* tutti::cpu::avx2_tiles() { return nullptr; }
#endif
