// Feeds a stream while it works. The tensors that are fed may still be in use, so the data crosses
// the bus on a stream of its own, into a buffer from which it is quickly copied later. The host has
// two pinned buffers, and fills one while the GPU reads the other.
#pragma once

#include <array>

#include "cuda/status.h"
#include "device/device.h"

namespace tutti::gpu {

class Staging {
 public:
  explicit Staging(Device& device) : device_(device) {}

  void feed(std::span<const Upload> uploads, cudaStream_t stream);

 private:
  struct Slot {
    PinnedMemory memory;
    /// Marks the end of the last copy out of `memory`.
    Event copied = make_event();
  };

  void grow(Index bytes);
  static void wait_for(const Event& event);

  Device& device_;
  /// Made on first use.
  Queue bus_;
  std::array<Slot, 2> slots_;
  Buffer landed_;
  /// Marks the end of the last copy out of `landed_`.
  Event taken_ = make_event();
  std::size_t turn_ = 0;
};

}  // namespace tutti::gpu
