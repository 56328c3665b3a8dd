#include "cuda/cuda_device.h"

#include <algorithm>
#include <cstdlib>

#include "core/denormals.h"
#include "core/duration.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "cuda/cuda_stream.h"
#include "cuda/status.h"

namespace tutti::gpu {
namespace {

constexpr double kCopySeconds = 30;

}  // namespace

CudaDevice::CudaDevice(int index, const CudaOptions& options) : index_(index), options_(options) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  // The libraries choose their kernels by the number of multiprocessors too.
  model_ = fmt::format("{} ({} SMs)", static_cast<const char*>(properties.name),
                       properties.multiProcessorCount);
  capacity_ = static_cast<Index>(properties.totalGlobalMem);
}

std::string CudaDevice::name() const { return fmt::format("cuda:{}", index_); }

DeviceTraits CudaDevice::traits() const {
  DeviceTraits traits = kGpuTraits;
  if (!options_.graphs) traits.warm_up_runs = 1;
  traits.bucket_bytes = options_.overlap ? options_.bucket_bytes : 0;
  return traits;
}

void CudaDevice::enter() {
  check(cudaSetDevice(index_), "cudaSetDevice");
  flush_denormals_in_this_thread();
}

Buffer CudaDevice::allocate(Index bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, std::max(bytes, kAlignment));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // clears it
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    throw OutOfMemory("{} cannot allocate {}, with {} of {} free", name(), bytes_text(bytes),
                      bytes_text(static_cast<Index>(free)), bytes_text(static_cast<Index>(total)));
  }
  check(status, "cudaMalloc");
  count(bytes);
  return {data, bytes, [this, bytes](void* memory) {
            cudaFree(memory);
            count(-bytes);
          }};
}

std::unique_ptr<Stream> CudaDevice::make_stream() { return std::make_unique<CudaStream>(*this); }

Index CudaDevice::workspace_bytes(const Workload& work) {
  return CudaStream(*this).workspace_bytes(work);
}

std::string CudaDevice::choose_algorithms(const Workload& work) {
  if (!options_.cudnn) return "";
  CudaStream stream(*this);
  std::string lines;
  for (const ConvolutionPass& pass : work.convolutions) {
    std::optional<std::string> engine = settled_engine(pass);
    if (!engine) {
      engine = stream.try_engines(pass);
      const std::lock_guard lock(mutex_);
      engines_.emplace(pass, *engine);
    }
    lines += fmt::format("{} for {}\n", engine->empty() ? "cuBLAS" : "cuDNN's engine " + *engine,
                         to_text(pass));
    beat();
  }
  return lines;
}

std::optional<std::string> CudaDevice::settled_engine(const ConvolutionPass& pass) const {
  const std::lock_guard lock(mutex_);
  const auto found = engines_.find(pass);
  return found != engines_.end() ? std::optional(found->second) : std::nullopt;
}

// With peer access the copy goes from GPU to GPU, as NCCL's do; without, by way of the host.
void CudaDevice::copy_to(Device& peer, void* to, const void* from, Index bytes) {
  const int other = dynamic_cast<CudaDevice&>(peer).index_;
  const char* disabled = std::getenv("NCCL_P2P_DISABLE");
  int direct = 0;
  if (disabled == nullptr || std::atoi(disabled) == 0) {
    check(cudaDeviceCanAccessPeer(&direct, index_, other), "cudaDeviceCanAccessPeer");
  }
  const cudaError_t enabled = direct != 0 ? cudaDeviceEnablePeerAccess(other, 0) : cudaSuccess;
  if (enabled == cudaErrorPeerAccessAlreadyEnabled) {
    cudaGetLastError();  // an earlier NCCL group left it on
  } else {
    check(enabled, "cudaDeviceEnablePeerAccess");
  }
  const CudaStream stream(*this);
  check(cudaMemcpyPeerAsync(to, other, from, index_, bytes, stream.handle()),
        "cudaMemcpyPeerAsync");
  const Stopwatch watch;
  poll([&] {
    if (watch.seconds() > kCopySeconds) {
      // Said here: the exception cannot get past the stream, which waits for the copy.
      print_error(fmt::format("self-test: a copy from {} to {} hangs. {}", name(), peer.name(),
                              kLinkAdvice));
      std::_Exit(kTrainingFault);
    }
    return has_ended(cudaStreamQuery(stream.handle()), "a copy between GPUs");
  });
  if (direct != 0 && enabled == cudaSuccess) {
    check(cudaDeviceDisablePeerAccess(other), "cudaDeviceDisablePeerAccess");
  }
}

Index CudaDevice::peak_bytes() const {
  const std::lock_guard lock(mutex_);
  return peak_;
}

void CudaDevice::notice_once(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (noticed_.insert(text).second) notice(name() + ": " + text);
}

void CudaDevice::count(Index bytes) {
  const std::lock_guard lock(mutex_);
  held_ += bytes;
  peak_ = std::max(peak_, held_);
}

}  // namespace tutti::gpu
