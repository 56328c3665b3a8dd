#include "cuda/staging.h"

#include <cstring>

namespace tutti::gpu {

void Staging::feed(std::span<const Upload> uploads, cudaStream_t stream) {
  Index bytes = 0;
  for (const Upload& upload : uploads) bytes += round_up(upload.bytes, kAlignment);
  if (bytes == 0) return;
  if (bytes > landed_.bytes()) grow(bytes);

  const Slot& slot = slots_[turn_++ % slots_.size()];
  wait_for(slot.copied);
  auto* pinned = static_cast<std::byte*>(slot.memory.get());
  for (Index offset = 0; const Upload& upload : uploads) {
    std::memcpy(pinned + offset, upload.from, upload.bytes);
    offset += round_up(upload.bytes, kAlignment);
  }
  check(cudaStreamWaitEvent(bus_.get(), taken_.get(), 0), "cudaStreamWaitEvent");
  check(cudaMemcpyAsync(landed_.as<void>(), pinned, bytes, cudaMemcpyHostToDevice, bus_.get()),
        "a copy to the GPU");
  check(cudaEventRecord(slot.copied.get(), bus_.get()), "cudaEventRecord");

  check(cudaStreamWaitEvent(stream, slot.copied.get(), 0), "cudaStreamWaitEvent");
  for (const std::byte* from = landed_.as<std::byte>(); const Upload& upload : uploads) {
    check(cudaMemcpyAsync(upload.to, from, upload.bytes, cudaMemcpyDeviceToDevice, stream),
          "a copy on the GPU");
    from += round_up(upload.bytes, kAlignment);
  }
  check(cudaEventRecord(taken_.get(), stream), "cudaEventRecord");
}

// All grow together, so that warming up leaves nothing to allocate during a step.
void Staging::grow(Index bytes) {
  if (!bus_) bus_ = make_queue();
  wait_for(taken_);
  landed_ = {};
  for (Slot& slot : slots_) slot.memory = allocate_pinned(bytes);
  landed_ = device_.allocate(bytes);
}

void Staging::wait_for(const Event& event) {
  poll([&] { return has_ended(cudaEventQuery(event.get()), "a copy to the GPU"); });
}

}  // namespace tutti::gpu
