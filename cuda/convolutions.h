// One stream's convolutions on cuDNN. Each takes the first ranked engine that is deterministic,
// fits the precision and agrees to run.
#pragma once

#include <functional>
#include <map>

#include "cuda/cuda_device.h"
#include "cuda/cudnn_engines.h"

namespace tutti::gpu {

class Convolutions {
 public:
  /// `workspace` gives device memory of at least the size asked for.
  Convolutions(CudaDevice& device, cudaStream_t stream, std::function<void*(Index)> workspace);

  /// As Stream::convolve. Returns false, having done nothing, if no engine is left.
  bool run(const ConvolutionPass& pass, const float* a, const float* b, float* result);

  /// What `run` would try first; null if nothing.
  const EnginePlan* plan(const ConvolutionPass& pass);
  /// Goes on to the next engine. That is an error once the device has settled on this one.
  void pass_over(const ConvolutionPass& pass);

  std::size_t size() const { return choices_.size(); }
  void clear() { choices_.clear(); }

 private:
  struct Choice {
    EngineRanking rest;
    std::optional<EnginePlan> plan;
    bool has_run = false;
  };

  Choice& choice(const ConvolutionPass& pass);

  CudaDevice& device_;
  Owned<cudnnHandle_t, cudnnDestroy> handle_;
  std::function<void*(Index)> workspace_;
  std::map<ConvolutionPass, Choice> choices_;
};

}  // namespace tutti::gpu
