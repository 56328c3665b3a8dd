// A CPU device that catches what a GPU would. It runs each kernel's items in a shuffled order,
// fills new and dead memory with NaN, guards the end of each tensor, and holds the inverse FFT to
// its terms.
#pragma once

#include "cpu/cpu_device.h"
#include "support/parts.h"

namespace tutti::test {

class StrictDevice final : public CpuDevice {
 public:
  /// Without `gpu_kernels` it holds the CPU's own forms to the same terms.
  explicit StrictDevice(bool gpu_kernels = true) : gpu_kernels_(gpu_kernels) {}

  std::string name() const override { return "strict"; }
  /// A GPU's: whole shards at once, a warm-up, buckets, and its forms of the kernels.
  DeviceTraits traits() const override {
    return {.warm_up_runs = 1, .bucket_bytes = 2048, .gpu_kernels = gpu_kernels_};
  }
  Buffer allocate(Index bytes) override;
  std::unique_ptr<Stream> make_stream() override;

 private:
  bool gpu_kernels_;
};

}  // namespace tutti::test
