// Like the real library, this ranks algorithms that are not deterministic first. Where the kernel
// is not a multiple of the stride, it has no other kind for the backward passes.
#include "cudnn_handles.h"
#include "machine.h"

using namespace tutti;
using namespace tutti::stand_in;

namespace {

struct Call {
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t x;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t convolution;
  cudnnTensorDescriptor_t y;

  Convolution shape() const {
    const auto axis = [](int length, int kernel, cudnnConvolutionStruct::Along along) {
      const Axis a{length, kernel, along.stride, along.dilation, along.padding, along.padding};
      require(a.before + a.length + a.after >= a.span(), "a kernel must fit its padded input");
      return a;
    };
    const Convolution s = convolution_along(x->batch, axis(x->height, w->height, convolution->down),
                                            axis(x->width, w->width, convolution->across),
                                            x->channels, w->batch, convolution->groups);
    require(w->channels * s.groups == s.inputs && s.outputs % s.groups == 0 &&
                y->batch == s.batch && y->channels == s.outputs &&
                y->height == s.height.windows() && y->width == s.output_length(),
            "a convolution's descriptors must agree");
    return s;
  }

  bool awkward() const { return shape().kernel % shape().stride != 0; }
  std::size_t workspace_bytes() const { return 16 * shape().length; }

  cudnnStatus_t size(size_t* bytes) const {
    *bytes = workspace_bytes();
    return CUDNN_STATUS_SUCCESS;
  }

  template <class Ranking, class Algorithm>
  cudnnStatus_t rank(Algorithm first, Algorithm second, bool backward, int* count,
                     Ranking* ranking) const {
    const bool missing = backward && awkward();
    ranking[0] = {first,
                  CUDNN_STATUS_SUCCESS,
                  -1,
                  0,
                  backward ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC,
                  convolution->math};
    ranking[1] = {second,
                  missing ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS,
                  -1,
                  0,
                  CUDNN_DETERMINISTIC,
                  convolution->math};
    *count = 2;
    return CUDNN_STATUS_SUCCESS;
  }

  struct Operand {
    const void* data;
    const cudnnTensorStruct* sizes;
    Index count() const {
      return Index{sizes->batch} * sizes->channels * sizes->height * sizes->width;
    }
  };
  using Maths = void (Stream::*)(const Convolution&, const float*, const float*, float*);

  cudnnStatus_t run(Maths maths, Operand a, Operand b, Operand out, const void* alpha,
                    const void* beta, void* workspace, std::size_t bytes) const {
    const Machine machine("cudnnConvolution");
    require(handle->gpu == this_thread().gpu, "a cuDNN handle is used from the wrong device");
    require(*static_cast<const float*>(alpha) == 1 && *static_cast<const float*>(beta) == 0,
            "shards must not be added as floats");
    require(bytes >= workspace_bytes(), "cuDNN's workspace is too small");
    for (const Operand& operand : {a, b, out}) {
      machine.require_on_gpu(operand.data, bytes_of<float>(operand.count()), handle->gpu);
    }
    Machine::enqueue(handle->stream, [=, gpu = handle->gpu, s = shape(), count = out.count(),
                                      exact = convolution->math == CUDNN_FMA_MATH] {
      Machine().require_on_gpu(workspace, bytes, gpu);
      poison(workspace, bytes);
      auto* result = static_cast<float*>(const_cast<void*>(out.data));
      (Machine()->maths.*maths)(s, static_cast<const float*>(a.data),
                                static_cast<const float*>(b.data), result);
      if (!exact) round_to_tf32(result, count);
    });
    return CUDNN_STATUS_SUCCESS;
  }
};

}  // namespace

// The parameters have short names here, not those of the header.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t h, cudnnTensorDescriptor_t x,
                                                     cudnnFilterDescriptor_t w,
                                                     cudnnConvolutionDescriptor_t c,
                                                     cudnnTensorDescriptor_t y, int /*room*/,
                                                     int* count,
                                                     cudnnConvolutionFwdAlgoPerf_t* ranking) {
  return Call{h, x, w, c, y}.rank(CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
                                  CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, false, count,
                                  ranking);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t h, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t c, cudnnTensorDescriptor_t x, int /*room*/, int* count,
    cudnnConvolutionBwdDataAlgoPerf_t* ranking) {
  return Call{h, x, w, c, y}.rank(CUDNN_CONVOLUTION_BWD_DATA_ALGO_0,
                                  CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, true, count, ranking);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t h, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t c, cudnnFilterDescriptor_t w, int /*room*/, int* count,
    cudnnConvolutionBwdFilterAlgoPerf_t* ranking) {
  return Call{h, x, w, c, y}.rank(CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3,
                                  CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, true, count, ranking);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t h, cudnnTensorDescriptor_t x,
                                                      cudnnFilterDescriptor_t w,
                                                      cudnnConvolutionDescriptor_t c,
                                                      cudnnTensorDescriptor_t y,
                                                      cudnnConvolutionFwdAlgo_t /*algorithm*/,
                                                      size_t* bytes) {
  return Call{h, x, w, c, y}.size(bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t h, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t c, cudnnTensorDescriptor_t x,
    cudnnConvolutionBwdDataAlgo_t /*algorithm*/, size_t* bytes) {
  return Call{h, x, w, c, y}.size(bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t h, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t c, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterAlgo_t /*algorithm*/, size_t* bytes) {
  return Call{h, x, w, c, y}.size(bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t h, const void* alpha, cudnnTensorDescriptor_t x,
                                      const void* x_data, cudnnFilterDescriptor_t w,
                                      const void* w_data, cudnnConvolutionDescriptor_t c,
                                      cudnnConvolutionFwdAlgo_t /*algorithm*/, void* workspace,
                                      size_t bytes, const void* beta, cudnnTensorDescriptor_t y,
                                      void* y_data) {
  return Call{h, x, w, c, y}.run(&Stream::convolve, {x_data, x}, {w_data, w}, {y_data, y}, alpha,
                                 beta, workspace, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t h, const void* alpha,
                                           cudnnFilterDescriptor_t w, const void* w_data,
                                           cudnnTensorDescriptor_t y, const void* dy,
                                           cudnnConvolutionDescriptor_t c,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           size_t bytes, const void* beta,
                                           cudnnTensorDescriptor_t x, void* dx) {
  require(algorithm != CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, "a forbidden cuDNN algorithm is used");
  const Call call{h, x, w, c, y};
  if (call.awkward()) return CUDNN_STATUS_NOT_SUPPORTED;
  return call.run(&Stream::convolve_input_gradient, {dy, y}, {w_data, w}, {dx, x}, alpha, beta,
                  workspace, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t h, const void* alpha,
                                             cudnnTensorDescriptor_t x, const void* x_data,
                                             cudnnTensorDescriptor_t y, const void* dy,
                                             cudnnConvolutionDescriptor_t c,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, size_t bytes, const void* beta,
                                             cudnnFilterDescriptor_t w, void* dw) {
  require(algorithm != CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0 &&
              algorithm != CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3,
          "a forbidden cuDNN algorithm is used");
  const Call call{h, x, w, c, y};
  if (call.awkward()) return CUDNN_STATUS_NOT_SUPPORTED;
  return call.run(&Stream::convolve_weight_gradient, {x_data, x}, {dy, y}, {dw, w}, alpha, beta,
                  workspace, bytes);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
