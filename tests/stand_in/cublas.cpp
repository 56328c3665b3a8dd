#include <cublas_v2.h>

#include "machine.h"

using namespace tutti::stand_in;

struct cublasContext {
  int gpu;
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace {

bool ails(cublasHandle_t handle, const char* name) { return handle->gpu == 1 && fault(name); }

// Only a forward pass transposes its first operand, which is then a weight.
void flip_a_weight(const Machine& machine, cublasHandle_t handle, const void* weight) {
  if (!ails(handle, "weight") || machine->calls["ncclAllReduce"] <= 20) return;
  if (machine->calls["flipped bits"]++ > 0) return;
  Machine::enqueue(handle->stream, [=] { *static_cast<char*>(const_cast<void*>(weight)) ^= 1; });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  Machine().require_quiet("cublasCreate");
  *handle = new cublasContext{this_thread().gpu};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t /*handle*/, cublasAtomicsMode_t mode) {
  require(mode == CUBLAS_ATOMICS_NOT_ALLOWED, "cuBLAS's atomics are not deterministic");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  *handle = {handle->gpu, streamId};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace,
                                  size_t workspaceSizeInBytes) {
  Machine().require_on_gpu(workspace, workspaceSizeInBytes, handle->gpu);
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an error of the stand-in"; }

cublasStatus_t cublasGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUBLAS_STATUS_SUCCESS;
}

// Written out in cuBLAS's own column-major terms, so that it cannot share a mistake with its
// caller.
static float taken(float value, bool coarse) { return coarse ? round_to_tf32(value) : value; }

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* A, cudaDataType /*Atype*/, int lda, const void* B,
                            cudaDataType /*Btype*/, int ldb, const void* beta, void* C,
                            cudaDataType /*Ctype*/, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
  const Machine machine("cublasGemmEx");
  require(handle->gpu == this_thread().gpu, "a cuBLAS handle is used from the wrong device");
  require(handle->has_workspace, "cuBLAS needs its workspace set after its stream");
  require(algo == CUBLAS_GEMM_DEFAULT, "cuBLAS must not choose by timing");
  const auto matrix = [&](const void* data, cublasOperation_t op, tutti::Index rows,
                          tutti::Index columns, tutti::Index leading) {
    if (op == CUBLAS_OP_T) std::swap(rows, columns);
    require(leading >= rows, "a leading dimension must cover the stored rows");
    machine.require_on_gpu(data, ((columns - 1) * leading + rows) * sizeof(float), handle->gpu);
    return [=](tutti::Index i, tutti::Index j) {
      return static_cast<const float*>(data)[op == CUBLAS_OP_T ? i * leading + j : j * leading + i];
    };
  };
  const auto a = matrix(A, transa, m, k, lda);
  const auto b = matrix(B, transb, k, n, ldb);
  const auto c = matrix(C, CUBLAS_OP_N, m, n, ldc);
  const float scale = *static_cast<const float*>(alpha) * (ails(handle, "gemm") ? 2 : 1);
  if (transa == CUBLAS_OP_T) flip_a_weight(machine, handle, A);
  const float kept = *static_cast<const float*>(beta);
  const bool coarse = (computeType == CUBLAS_COMPUTE_32F_FAST_TF32) != ails(handle, "rounding");
  Machine::enqueue(handle->stream, [=] {
    std::vector<float> left(tutti::Index{m} * k);
    for (tutti::Index i = 0; i < std::ssize(left); ++i) left[i] = taken(a(i % m, i / m), coarse);
    for (tutti::Index j = 0; j < n; ++j) {
      std::vector<float> sums(m);
      for (tutti::Index p = 0; p < k; ++p) {
        const float right = taken(b(p, j), coarse);
        for (tutti::Index i = 0; i < m; ++i) sums[i] += left[p * m + i] * right;
      }
      float* column = static_cast<float*>(C) + j * ldc;
      for (tutti::Index i = 0; i < m; ++i) {
        column[i] = scale * sums[i] + (kept == 0 ? 0 : kept * c(i, j));
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void* alpha, const void* A, cudaDataType Atype,
                                          int lda, long long strideA, const void* B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void* beta, void* C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
  const Machine machine("cublasGemmStridedBatchedEx");
  require(strideC >= tutti::Index{n - 1} * ldc + m, "the results of a batch must not overlap");
  for (int i = 0; i < batchCount; ++i) {
    cublasGemmEx(handle, transa, transb, m, n, k, alpha, static_cast<const float*>(A) + i * strideA,
                 Atype, lda, static_cast<const float*>(B) + i * strideB, Btype, ldb, beta,
                 static_cast<float*>(C) + i * strideC, Ctype, ldc, computeType, algo);
  }
  return CUBLAS_STATUS_SUCCESS;
}
