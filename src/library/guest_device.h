// A device that tutti uses on another program's thread, which it must leave as it found it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cuda/borrowed_gpu.h"
#include "graph/evaluator.h"

namespace tutti {

class GuestDevice {
 public:
  /// "cpu" or "cuda:N".
  explicit GuestDevice(std::string_view name);
  ~GuestDevice();
  GuestDevice(const GuestDevice&) = delete;
  GuestDevice& operator=(const GuestDevice&) = delete;

  /// Refuses a pointer that the device is known not to reach.
  void check_pointer(const char* name, const float* pointer) const;

  /// What `work` queues starts after all that `stream` holds. `work` must wait for its end.
  void run(CUstream_st* stream, const std::function<void(Evaluator&)>& work);

 private:
  Device& device() const { return gpu_ != nullptr ? gpu_->device() : *cpu_; }

  // One of the two.
  std::unique_ptr<Device> cpu_;
  std::unique_ptr<gpu::BorrowedGpu> gpu_;
  /// Made by the first run.
  std::unique_ptr<Evaluator> evaluator_;
};

}  // namespace tutti
