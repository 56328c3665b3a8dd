#include "cuda/backend.h"

#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>

#include <algorithm>

#include "cpu/thread_all_reduce.h"
#include "cuda/borrowed_gpu.h"
#include "cuda/cuda_device.h"
#include "cuda/host_all_reduce.h"
#include "cuda/kernel_registry.h"
#include "cuda/nccl_all_reduce.h"

namespace tutti::gpu {
namespace {

template <class Property>
std::string version_of(const char* library, Property property) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  property(MAJOR_VERSION, &major);
  property(MINOR_VERSION, &minor);
  property(PATCH_LEVEL, &patch);
  return fmt::format("{} {}.{}.{}", library, major, minor, patch);
}

class Backend final : public CudaBackend {
 public:
  int gpu_count() const override {
    int count = 0;
    check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    if (count == 0) throw Error("the driver lists none");
    return count;
  }

  std::vector<Placement> place(int replicas, const CudaOptions& options) const override {
    const int gpus = std::min(replicas, gpu_count());
    std::vector<Placement> placements(replicas);
    for (int rank = 0; rank < replicas; ++rank) {
      placements[rank].device = rank < gpus ? std::make_shared<CudaDevice>(rank, options)
                                            : placements[rank % gpus].device;
    }
    if (replicas > 1 && replicas == gpus) {
      NcclPeer peer{0, replicas, make_ticket(), std::make_shared<ThreadBarrier>(replicas),
                    options.overlap};
      for (; peer.rank < replicas; ++peer.rank)
        placements[peer.rank].communicator = make_nccl_sum(peer);
    } else {
      for (auto& threads : cpu::shared_memory_communicators(replicas)) {
        const int rank = threads->rank();
        placements[rank].communicator = std::make_unique<HostAllReduce>(std::move(threads));
      }
    }
    return placements;
  }

  std::string make_ticket() const override { return make_nccl_ticket(); }

  Placement join(int gpu, int rank, int size, const std::string& ticket,
                 const CudaOptions& options) const override {
    return {
        std::make_shared<CudaDevice>(gpu, options),
        make_nccl_sum({rank, size, ticket, std::make_shared<ThreadBarrier>(1), options.overlap})};
  }

  Placement join_through_host(int gpu, std::unique_ptr<Communicator> link,
                              const CudaOptions& options) const override {
    return {std::make_shared<CudaDevice>(gpu, options),
            std::make_unique<HostAllReduce>(std::move(link))};
  }

  std::string identity(int gpu) const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu), "cudaGetDeviceProperties");
    return {static_cast<const char*>(properties.uuid.bytes), sizeof(properties.uuid.bytes)};
  }

  std::unique_ptr<BorrowedGpu> borrow(int gpu) const override { return borrow_gpu(gpu); }

  std::vector<std::string> libraries() const override {
    int runtime = 0;
    check(cudaRuntimeGetVersion(&runtime), "cudaRuntimeGetVersion");
    return {fmt::format("CUDA {}.{}", runtime / 1000, runtime / 10 % 100),
            version_of("cuDNN", cudnnGetProperty), version_of("cuBLAS", cublasGetProperty),
            version_of("cuFFT", cufftGetProperty), nccl_version()};
  }

  std::vector<std::string> kernels() const override {
    std::vector<std::string> lines;
    for (const auto& [name, kernel] : registered_kernels()) {
      lines.push_back(
          fmt::format("{}: {} bytes{}", name, kernel.size, kernel.wide != nullptr ? ", wide" : ""));
    }
    return lines;
  }
};

}  // namespace
}  // namespace tutti::gpu

const tutti::gpu::CudaBackend* tutti_cuda_backend() {
  static const tutti::gpu::Backend backend{};
  return &backend;
}
