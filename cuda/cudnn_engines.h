// cuDNN's engines for a convolution, in the order of its heuristics. That order depends on the
// problem, the GPU's model and cuDNN's version: never on timing, nor on the memory that is free.
#pragma once

#include <optional>
#include <variant>

#include "cuda/cudnn_descriptor.h"
#include "device/problems.h"

namespace tutti::gpu {

/// A GPU: the current one, by a handle, or any, by a descriptor of its properties.
using CudnnTarget = std::variant<cudnnHandle_t, CudnnDescriptor>;

/// An engine with its settings.
struct Engine {
  CudnnDescriptor configuration;
  Index number;
  /// Such as "7 (2=1 13=0)": its number, and the value of each knob.
  std::string name;
  bool deterministic;
  bool tensor_cores;
  /// It rounds inputs to 16 bits, or sums in less than fp32.
  bool coarse;

  bool fits(bool tf32) const { return deterministic && !coarse && (tf32 || !tensor_cores); }
};

struct EnginePlan {
  Engine engine;
  CudnnDescriptor plan;
  Index workspace_bytes;
};

class EngineRanking {
 public:
  EngineRanking(CudnnTarget target, const ConvolutionPass& pass);

  /// Every engine in turn.
  std::optional<Engine> next();
  /// The next that fits the precision, that cuDNN agrees to plan, and whose workspace is in bounds.
  std::optional<EnginePlan> next_plan(bool tf32, const std::optional<std::string>& named = {});

 private:
  CudnnTarget target_;
  std::optional<CudnnDescriptor> graph_;
  bool grouped_;
  std::size_t modes_asked_ = 0;
  /// The best is last.
  std::vector<CudnnDescriptor> waiting_;
};

/// What a plan runs on. `a`, `b` and `result` are as for Stream::convolve.
CudnnDescriptor bind_operands(Product product, const float* a, const float* b, float* result,
                              void* workspace);

}  // namespace tutti::gpu
