#include "cuda/blas.h"

namespace tutti::gpu {
namespace {

void check_blas(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory("{} found no GPU memory", call);
  if (status != CUBLAS_STATUS_SUCCESS) fail(call, cublasGetStatusString(status));
}

cublasOperation_t operation(const Matrix<const float>& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

Blas::Blas(Device& device, cudaStream_t stream, bool tf32)
    : workspace_(device.allocate(kWorkspaceBytes)),
      handle_([](cublasHandle_t* handle) { check_blas(cublasCreate(handle), "cublasCreate"); }),
      compute_(tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F) {
  check_blas(cublasSetAtomicsMode(handle_.get(), CUBLAS_ATOMICS_NOT_ALLOWED),
             "cublasSetAtomicsMode");
  // In this order: setting the stream resets the workspace.
  check_blas(cublasSetStream(handle_.get(), stream), "cublasSetStream");
  check_blas(cublasSetWorkspace(handle_.get(), workspace_.as<void>(), workspace_.bytes()),
             "cublasSetWorkspace");
}

// cuBLAS is column-major, so it sees every matrix transposed and computes cᵀ = bᵀ·aᵀ.
void Blas::gemm(const Gemm& product) {
  const auto& [m, n, k, a, b, c, accumulate, batch] = product;
  const float alpha = 1;
  const float beta = accumulate ? 1 : 0;
  const cublasStatus_t status =
      batch == 1
          ? cublasGemmEx(handle_.get(), operation(b), operation(a), as_int(n), as_int(m), as_int(k),
                         &alpha, b.data, CUDA_R_32F, as_int(b.stride), a.data, CUDA_R_32F,
                         as_int(a.stride), &beta, c.data, CUDA_R_32F, as_int(c.stride), compute_,
                         CUBLAS_GEMM_DEFAULT)
          : cublasGemmStridedBatchedEx(
                handle_.get(), operation(b), operation(a), as_int(n), as_int(m), as_int(k), &alpha,
                b.data, CUDA_R_32F, as_int(b.stride), b.batch_stride, a.data, CUDA_R_32F,
                as_int(a.stride), a.batch_stride, &beta, c.data, CUDA_R_32F, as_int(c.stride),
                c.batch_stride, as_int(batch), compute_, CUBLAS_GEMM_DEFAULT);
  if (status != CUBLAS_STATUS_SUCCESS) {
    check_blas(status, fmt::format("cuBLAS's product of [{}, {}] by [{}, {}]", m, k, k, n));
  }
}

}  // namespace tutti::gpu
