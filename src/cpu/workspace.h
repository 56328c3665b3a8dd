// Memory for one call at a time, which grows to the most that any call has asked for.
#pragma once

#include "cpu/cpu_device.h"

namespace tutti::cpu {

class Workspace {
 public:
  /// Uninitialised. What an earlier call gave is no longer valid.
  void* get(Index bytes) {
    if (bytes > buffer_.bytes()) {
      buffer_ = {};
      buffer_ = CpuDevice().allocate(bytes);
    }
    return buffer_.as<void>();
  }

 private:
  Buffer buffer_;
};

}  // namespace tutti::cpu
