// A GPU that tutti shares with another program in one process, as the loss library does.
#pragma once

#include <functional>
#include <memory>

#include "device/device.h"

struct CUstream_st;

namespace tutti::gpu {

class BorrowedGpu {
 public:
  virtual ~BorrowedGpu() = default;

  virtual Device& device() = 0;
  /// Whether it is this GPU's memory, or managed memory.
  virtual bool holds(const void* address) const = 0;
  /// Whether the stream is recording a CUDA graph.
  virtual bool is_capturing(CUstream_st* theirs) = 0;
  /// Makes this the thread's current GPU, for `work` only.
  virtual void visit(const std::function<void()>& work) = 0;
  /// Within a visit: what the second stream gets from now on waits for all that the first holds
  /// now. The host does not wait. `ours` is one of this device's.
  virtual void order(CUstream_st* theirs, Stream& ours) = 0;
  virtual void order(Stream& ours, CUstream_st* theirs) = 0;
};

/// Within the module.
std::unique_ptr<BorrowedGpu> borrow_gpu(int index);

}  // namespace tutti::gpu
