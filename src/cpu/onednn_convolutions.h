// oneDNN's direct convolutions, on the calling thread. It takes the first implementation in a fixed
// list that accepts the shape, so nothing is chosen by timing.
#pragma once

#include <map>
#include <memory>

#include "cpu/convolution_method.h"
#include "cpu/workspace.h"

namespace tutti::cpu {

class OnednnConvolutions {
 public:
  /// `a`, `b` and `result` are in the order of Stream's calls. Returns false, having done nothing,
  /// if oneDNN has only its slow reference code for the shape.
  bool run(Product product, const Convolution& shape, const float* a, const float* b, float* result,
           Workspace& workspace);

 private:
  struct Primitives;

  /// Null where `run` returns false.
  std::map<std::pair<Product, Convolution>, std::shared_ptr<const Primitives>> known_;
};

}  // namespace tutti::cpu
