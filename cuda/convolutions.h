// Convolutions on cuDNN, with algorithms taken from fixed lists of deterministic ones: never by
// timing, and never by the memory that happens to be free.
#pragma once

#include <cudnn.h>

#include <functional>
#include <map>
#include <optional>

#include "cuda/status.h"
#include "device/problems.h"

namespace tutti::gpu {

class Convolutions {
 public:
  /// `workspace` gives device memory of at least the size asked for.
  Convolutions(cudaStream_t stream, bool tf32, std::function<void*(Index)> workspace);

  // Each returns false, having done nothing, if cuDNN has no deterministic way.
  bool forward(const Convolution& shape, const float* x, const float* w, float* y);
  bool input_gradient(const Convolution& shape, const float* dy, const float* w, float* dx);
  bool weight_gradient(const Convolution& shape, const float* x, const float* dy, float* dw);

  std::size_t size() const { return problems_.size(); }
  void clear() { problems_.clear(); }

 private:
  /// Made on first use, so inference asks nothing about the backward passes.
  template <class Algorithm>
  struct Choice {
    bool made = false;
    std::optional<Algorithm> algorithm;
    std::size_t workspace_bytes = 0;
  };

  struct Problem {
    Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor> x;
    Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor> y;
    Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> w;
    Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> convolution;
    Choice<cudnnConvolutionFwdAlgo_t> forward;
    Choice<cudnnConvolutionBwdDataAlgo_t> input_gradient;
    Choice<cudnnConvolutionBwdFilterAlgo_t> weight_gradient;
  };

  /// Null if cuDNN's descriptors cannot hold the tensors' sizes or the padding.
  Problem* problem(const Convolution& shape);
  Problem describe(const Convolution& shape) const;

  /// Returns whether there is an algorithm.
  template <class Ranking, class Algorithm, class Rank, class Size>
  bool choose(Choice<Algorithm>& choice, std::initializer_list<Algorithm> preferred, Rank rank,
              Size size) const;

  Owned<cudnnHandle_t, cudnnDestroy> handle_;
  bool tf32_;
  std::function<void*(Index)> workspace_;
  std::map<Convolution, Problem> problems_;
};

}  // namespace tutti::gpu
