// Real FFTs on cuFFT, with one plan for each shape. A plan belongs to this stream and its GPU.
#pragma once

#include <cufft.h>

#include <functional>
#include <map>

#include "cuda/status.h"
#include "device/kernel.h"
#include "device/problems.h"

namespace tutti::gpu {

class Transforms {
 public:
  /// `workspace` gives device memory of at least the size asked for.
  Transforms(cudaStream_t stream, std::function<void*(Index)> workspace)
      : stream_(stream), workspace_(std::move(workspace)) {}

  void forward(const Fft& shape, const float* samples, Complex* bins);
  void inverse(const Fft& shape, Complex* bins, float* samples);

  /// For both directions.
  Index workspace_bytes(const Fft& shape) const;

  std::size_t size() const { return plans_.size(); }
  /// Only while the stream is idle.
  void clear() { plans_.clear(); }

 private:
  struct Plan {
    Owned<cufftHandle, cufftDestroy> handle;
    std::size_t workspace_bytes = 0;
  };

  Plan make_plan(const Fft& shape, cufftType type) const;
  cufftHandle ready_plan(const Fft& shape, cufftType type);

  cudaStream_t stream_;
  std::function<void*(Index)> workspace_;
  std::map<std::pair<Fft, cufftType>, Plan> plans_;
};

}  // namespace tutti::gpu
