#include "cpu/gemm.h"

#include <dnnl.h>

#include "core/error.h"
#include "core/heartbeat.h"

namespace tutti::cpu {

void gemm(const Gemm& product) {
  beat();  // one operation on a long recording can be thousands of these
  const auto& [m, n, k, a, b, c, accumulate] = product;
  const dnnl_status_t status =
      dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', m, n, k, 1.0F, a.data,
                 a.stride, b.data, b.stride, accumulate ? 1.0F : 0.0F, c.data, c.stride);
  if (status != dnnl_success) {
    throw Error("oneDNN failed to multiply [{}, {}] by [{}, {}] (status {})", m, k, k, n,
                static_cast<int>(status));
  }
}

}  // namespace tutti::cpu
