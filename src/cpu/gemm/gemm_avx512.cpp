#include "cpu/gemm/gemm_tiles.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define TUTTI_TARGET gnu::target("avx512f")
#include "cpu/gemm/gemm_tile_loops.h"

namespace tutti::cpu {
namespace {

struct Avx512 {
  using Vector = __m512;
  static constexpr int kVectors = 4;
  static constexpr int kStripVectors = 4;
  static constexpr int kSums = 24;
  static void narrower(const Strips& product) { avx2_tiles()->strips(product); }
  [[TUTTI_TARGET]] static Vector broadcast(float x) { return _mm512_set1_ps(x); }
  [[TUTTI_TARGET]] static Vector mul_add(Vector a, Vector b, Vector c) {
    return _mm512_fmadd_ps(a, b, c);
  }
  [[TUTTI_TARGET]] static float add_lanes(Vector x) {
    const auto half = __builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7) +
                      __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15);
    const auto quarter = __builtin_shufflevector(half, half, 0, 1, 2, 3) +
                         __builtin_shufflevector(half, half, 4, 5, 6, 7);
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
  }
};

}  // namespace

const TileSet* avx512_tiles() {
  static constexpr TileSet kSet = TileLoops<Avx512>::set("AVX-512");
  return __builtin_cpu_supports("avx512f") ? &kSet : nullptr;
}

}  // namespace tutti::cpu
#else
const tutti::cpu::TileSet* tutti::cpu::avx512_tiles() { return nullptr; }
#endif
