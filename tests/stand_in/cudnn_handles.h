// What cuDNN's opaque handles hold in the stand-in.
#pragma once

#include <cudnn.h>

struct cudnnContext {
  int gpu;
  cudaStream_t stream = nullptr;
};

/// With channels last.
struct cudnnTensorStruct {
  int batch;
  int channels;
  int height;
  int width;
};

struct cudnnFilterStruct : cudnnTensorStruct {};

struct cudnnConvolutionStruct {
  struct Along {
    int padding;
    int stride;
    int dilation;
  };
  Along down;
  Along across;
  int groups = 1;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};
