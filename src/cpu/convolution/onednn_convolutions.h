// oneDNN's direct convolutions, on the calling thread. It takes the first implementation in a fixed
// list that accepts the shape, so nothing is chosen by timing.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "cpu/convolution/convolution_method.h"
#include "cpu/workspace.h"

namespace tutti::cpu {

class OnednnConvolutions {
 public:
  /// As Stream::convolve. Returns false, having done nothing, if oneDNN has only its slow reference
  /// code for the shape.
  bool run(const ConvolutionPass& pass, const float* a, const float* b, float* result,
           Workspace& workspace);
  /// Empty where `run` returns false.
  std::optional<Index> workspace_bytes(const ConvolutionPass& pass);

 private:
  struct Primitives;

  /// Null where `run` returns false.
  const Primitives* primitives(const ConvolutionPass& pass);

  std::map<ConvolutionPass, std::shared_ptr<const Primitives>> known_;
};

}  // namespace tutti::cpu
