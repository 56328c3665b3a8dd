// The runtime's devices and memory.
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "machine.h"

using namespace tutti::stand_in;

namespace {

constexpr std::size_t kCapacity = std::size_t{4} << 30U;

std::size_t free_bytes(const Machine& machine, int gpu) {
  std::size_t left = kCapacity;
  for (const auto& entry : machine->allocations)
    left -= entry.second.gpu == gpu ? entry.second.bytes : 0;
  return left;
}

cudaError_t allocate(const char* call, void** memory, std::size_t bytes, int gpu) {
  const Machine machine(call);
  machine.require_quiet(call);
  if (bytes > free_bytes(machine, gpu)) return cudaErrorMemoryAllocation;
  *memory = std::aligned_alloc(256, (bytes / 256 + 1) * 256);
  poison(*memory, bytes);
  machine->allocations[static_cast<std::byte*>(*memory)] = {bytes, gpu};
  return cudaSuccess;
}

cudaError_t release(const char* call, void* memory) {
  const Machine machine(call);
  machine.require_quiet(call);
  for (CUstream_st& stream : machine->streams) {
    if (stream.gpu == this_thread().gpu) Machine::advance(&stream, stream.queued());
  }
  const auto entry = machine->allocations.find(static_cast<std::byte*>(memory));
  require(entry != machine->allocations.end(), "only an allocation can be freed");
  poison(memory, entry->second.bytes);
  machine->allocations.erase(entry);
  std::free(memory);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  if (fault("driver")) return cudaErrorInsufficientDriver;
  *count = gpu_count();
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  if (device >= gpu_count()) return cudaErrorInvalidDevice;
  this_thread().gpu = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = this_thread().gpu;
  return cudaSuccess;
}

// The fourth is of another model.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  *prop = {};
  fmt::format_to(static_cast<char*>(prop->name), "stand-in, not a GPU");
  prop->multiProcessorCount = device < 3 ? 1 : 2;
  prop->uuid.bytes[0] = static_cast<char>(device);
  prop->totalGlobalMem = kCapacity;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  *runtimeVersion = 0;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorInsufficientDriver) return "the stand-in's driver is too old";
  return error == cudaErrorNoDevice ? "the stand-in has no device" : "an error of the stand-in";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = free_bytes(Machine(), this_thread().gpu);
  *total = kCapacity;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return allocate("cudaMalloc", devPtr, size, this_thread().gpu);
}

cudaError_t cudaMallocHost(void** ptr, size_t size) {
  return allocate("cudaMallocHost", ptr, size, kPinned);
}

cudaError_t cudaFree(void* devPtr) { return release("cudaFree", devPtr); }

cudaError_t cudaFreeHost(void* ptr) { return release("cudaFreeHost", ptr); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  const Machine machine;
  *attributes = {};
  if (const Allocation* allocation = machine.allocation_at(ptr)) {
    attributes->type = allocation->gpu == kPinned ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    attributes->device = allocation->gpu;
  }
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  const Machine machine("cudaMemsetAsync");
  machine.require_on_gpu(devPtr, count, this_thread().gpu);
  Machine::enqueue(stream, [=] { std::memset(devPtr, value, count); });
  return cudaSuccess;
}

// Pinned memory is read or written when the copy runs. Ordinary memory makes the host wait.
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  bool pageable = false;
  {
    const Machine machine("cudaMemcpyAsync");
    const auto check = [&](const void* address, bool on_host) {
      if (!on_host) return machine.require_on_gpu(address, count, this_thread().gpu);
      const Allocation* allocation = machine.allocation_at(address);
      pageable = allocation == nullptr;
      if (!pageable) machine.require_on_gpu(address, count, kPinned);
    };
    check(dst, kind == cudaMemcpyDeviceToHost);
    check(src, kind == cudaMemcpyHostToDevice);
    Machine::enqueue(stream, [=] { std::memcpy(dst, src, count); });
  }
  return pageable ? cudaStreamSynchronize(stream) : cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int* canAccessPeer, int device, int peerDevice) {
  *canAccessPeer = device != peerDevice ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags) {
  const Machine machine;
  machine.require_quiet("enabling peer access");
  require(flags == 0 && peerDevice != this_thread().gpu, "peer access takes another GPU");
  return machine->peers.emplace(this_thread().gpu, peerDevice).second
             ? cudaSuccess
             : cudaErrorPeerAccessAlreadyEnabled;
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
  return Machine()->peers.erase({this_thread().gpu, peerDevice}) > 0
             ? cudaSuccess
             : cudaErrorPeerAccessNotEnabled;
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice,
                                size_t count, cudaStream_t stream) {
  const Machine machine;
  machine.require_on_gpu(dst, count, dstDevice);
  machine.require_on_gpu(src, count, srcDevice);
  const bool direct = machine->peers.contains({srcDevice, dstDevice});
  if (direct && srcDevice == 2 && dstDevice == 1 && fault("link")) return cudaSuccess;
  Machine::enqueue(stream, [=] { std::memcpy(dst, src, count); });
  return cudaSuccess;
}
