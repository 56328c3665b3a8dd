#include <algorithm>

#include "cudnn_handles.h"
#include "machine.h"

using namespace tutti::stand_in;

namespace {

template <class T>
cudnnStatus_t create(T** handle) {
  *handle = new T{};
  return CUDNN_STATUS_SUCCESS;
}

template <class T>
cudnnStatus_t destroy(T* handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t describe(cudnnTensorStruct& tensor, cudnnTensorFormat_t format, cudnnDataType_t type,
                       const cudnnTensorStruct& sizes) {
  require(format == CUDNN_TENSOR_NHWC && type == CUDNN_DATA_FLOAT,
          "the stand-in has only floats with channels last");
  const tutti::Index count =
      tutti::Index{sizes.batch} * sizes.channels * sizes.height * sizes.width;
  tensor = sizes;
  return count > 0 && count < tutti::Index{1} << 31 ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  Machine().require_quiet("cudnnCreate");
  *handle = new cudnnContext{this_thread().gpu};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy(handle); }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  handle->stream = streamId;
  return CUDNN_STATUS_SUCCESS;
}

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "an error of the stand-in"; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* tensorDesc) {
  return create(tensorDesc);
}
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensorDesc) {
  return destroy(tensorDesc);
}
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* filterDesc) {
  return create(filterDesc);
}
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filterDesc) {
  return destroy(filterDesc);
}
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* convDesc) {
  return create(convDesc);
}
cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t convDesc) {
  return destroy(convDesc);
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc,
                                         cudnnTensorFormat_t format, cudnnDataType_t dataType,
                                         int n, int c, int h, int w) {
  return describe(*tensorDesc, format, dataType, {n, c, h, w});
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int k, int c, int h, int w) {
  return describe(*filterDesc, format, dataType, {k, c, h, w});
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convDesc, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
  require(mode == CUDNN_CROSS_CORRELATION && computeType == CUDNN_DATA_FLOAT,
          "the stand-in has only float cross-correlation");
  if (std::min(pad_h, pad_w) < 0 || std::min({u, v, dilation_h, dilation_w}) < 1) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  convDesc->down = {pad_h, u, dilation_h};
  convDesc->across = {pad_w, v, dilation_w};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convDesc, int groupCount) {
  convDesc->groups = groupCount;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convDesc,
                                          cudnnMathType_t mathType) {
  convDesc->math = mathType;
  return CUDNN_STATUS_SUCCESS;
}
