#include "cuda/status.h"

#include "core/terminal.h"

namespace tutti::gpu {

void fail(std::string_view call, std::string_view reason) {
  // Or a program that uses tutti as a library would take the error for its own.
  cudaGetLastError();
  int gpu = 0;
  if (cudaGetDevice(&gpu) != cudaSuccess) throw Error("{} failed: {}", call, reason);
  throw Error("cuda:{}: {} failed: {}", gpu, call, reason);
}

Event make_event() {
  return Event([](cudaEvent_t* event) {
    check(cudaEventCreateWithFlags(event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  });
}

Queue make_queue() {
  return Queue([](cudaStream_t* stream) {
    check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  });
}

PinnedMemory allocate_pinned(Index bytes) {
  return PinnedMemory([&](void** data) {
    const cudaError_t status = cudaMallocHost(data, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw OutOfMemory("the host cannot pin {}", bytes_text(bytes));
    }
    check(status, "cudaMallocHost");
  });
}

}  // namespace tutti::gpu
