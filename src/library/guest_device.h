// The device that a loss runs on, beside another program's threads, streams and GPUs.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cuda/borrowed_gpu.h"
#include "library/loss_runner.h"

namespace tutti {

class GuestDevice {
 public:
  /// "cpu" or "cuda:N". The losses must outlive it.
  GuestDevice(std::string_view name, const losses::LossSet& losses, Index sample_rate);
  ~GuestDevice();
  GuestDevice(const GuestDevice&) = delete;
  GuestDevice& operator=(const GuestDevice&) = delete;

  /// Refuses a pointer that the device is known not to reach.
  void check_pointer(const char* name, const float* pointer) const;

  /// On a GPU, the work comes after all that `stream` holds, and before all that it gets later.
  void run(const LossCall& call, Index threads, CUstream_st* stream);
  /// Of the last run, which must have succeeded. It waits for that.
  Metrics terms();

 private:
  Device& device() const { return gpu_ != nullptr ? gpu_->device() : *cpu_; }
  void visit(const std::function<void()>& work);

  const losses::LossSet& losses_;
  Index sample_rate_;
  // One of the two.
  std::unique_ptr<Device> cpu_;
  std::unique_ptr<gpu::BorrowedGpu> gpu_;
  /// Made by the first run.
  std::unique_ptr<LossRunner> runner_;
};

}  // namespace tutti
