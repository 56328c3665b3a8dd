#include "cuda/staging.h"

#include <cstring>

#include "device/device.h"

namespace tutti::gpu {

void Staging::feed(std::span<const Upload> uploads, cudaStream_t stream) {
  Index bytes = 0;
  for (const Upload& upload : uploads) bytes += round_up(upload.bytes, kAlignment);
  // Both grow together, so that warming up leaves nothing to allocate during a step.
  if (bytes > capacity_) {
    for (Slot& slot : slots_) {
      wait_until_free(slot);
      slot.memory = allocate_pinned(bytes);
    }
    capacity_ = bytes;
  }

  const Slot& slot = slots_[turn_++ % slots_.size()];
  wait_until_free(slot);
  auto* pinned = static_cast<std::byte*>(slot.memory.get());
  for (const Upload& upload : uploads) {
    std::memcpy(pinned, upload.from, upload.bytes);
    check(cudaMemcpyAsync(upload.to, pinned, upload.bytes, cudaMemcpyHostToDevice, stream),
          "a copy to the GPU");
    pinned += round_up(upload.bytes, kAlignment);
  }
  check(cudaEventRecord(slot.copied.get(), stream), "cudaEventRecord");
}

void Staging::wait_until_free(const Slot& slot) {
  poll([&] { return has_ended(cudaEventQuery(slot.copied.get()), "a copy to the GPU"); });
}

}  // namespace tutti::gpu
