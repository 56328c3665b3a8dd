// Feeds a stream through two pinned buffers, so that the host can fill one while the GPU reads the
// other.
#pragma once

#include <array>

#include "cuda/status.h"
#include "device/stream.h"

namespace tutti::gpu {

class Staging {
 public:
  void feed(std::span<const Upload> uploads, cudaStream_t stream);

 private:
  struct Slot {
    PinnedMemory memory;
    /// Marks the end of the last copy out of `memory`.
    Event copied = make_event();
  };

  static void wait_until_free(const Slot& slot);

  std::array<Slot, 2> slots_;
  Index capacity_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace tutti::gpu
