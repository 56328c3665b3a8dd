// Matrix products on cuBLAS. Its bits repeat as long as each stream has its own workspace.
#pragma once

#include <cublas_v2.h>

#include "cuda/status.h"
#include "device/device.h"

namespace tutti::gpu {

class Blas {
 public:
  /// What Hopper asks for; older GPUs need less.
  static constexpr Index kWorkspaceBytes = Index{32} << 20;

  Blas(Device& device, cudaStream_t stream, bool tf32);

  void gemm(const Gemm& product);

 private:
  Buffer workspace_;
  Owned<cublasHandle_t, cublasDestroy_v2> handle_;
  cublasComputeType_t compute_;
};

}  // namespace tutti::gpu
