#include "cpu/gemm/gemm.h"

#include <dnnl.h>

#include "core/error.h"
#include "core/heartbeat.h"
#include "cpu/gemm/tiled_gemm.h"

namespace tutti::cpu {

const TileSet* best_tiles() {
  static const TileSet* const tiles = avx512_tiles() != nullptr ? avx512_tiles() : avx2_tiles();
  return tiles;
}

void gemm(const Gemm& product, Workspace& packing, Ahead& wanted) {
  beat();  // one operation on a long recording can be thousands of these
  if (const TileSet* tiles = best_tiles()) return tiled_gemm(product, *tiles, packing, wanted);
  const auto& [m, n, k, a, b, c, accumulate, batch] = product;
  const dnnl_status_t status =
      dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', m, n, k, 1.0F, a.data,
                 a.stride, b.data, b.stride, accumulate ? 1.0F : 0.0F, c.data, c.stride);
  if (status != dnnl_success) {
    throw Error("oneDNN failed to multiply [{}, {}] by [{}, {}] (status {})", m, k, k, n,
                static_cast<int>(status));
  }
}

}  // namespace tutti::cpu
