#include "cuda/convolutions.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <span>

namespace tutti::gpu {
namespace {

constexpr std::size_t kMaxWorkspaceBytes = std::size_t{1} << 30;
constexpr float kOne = 1;
constexpr float kZero = 0;

void check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    throw OutOfMemory("{} found no GPU memory", call);
  }
  if (status != CUDNN_STATUS_SUCCESS) fail(call, cudnnGetErrorString(status));
}

void check(cudnnStatus_t status, const char* call, const Convolution& shape) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  check(status, fmt::format("{} for {}, of [{}, {}, {}, {}]", call, to_text(shape), shape.batch,
                            shape.height.length, shape.length, shape.inputs));
}

/// Only the problem itself may steer the choice. A broken installation or a passing failure throws.
bool is_supported(cudnnStatus_t status, const char* call) {
  const bool broken = status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER ||
                      status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART ||
                      status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED && !broken) return false;
  check(status, call);
  return true;
}

auto describe_images(Index batch, Index height, Index width, Index channels) {
  Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor> tensor(
      [](auto* made) { check(cudnnCreateTensorDescriptor(made), "cudnnCreateTensorDescriptor"); });
  check(cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, as_int(batch),
                                   as_int(channels), as_int(height), as_int(width)),
        "cudnnSetTensor4dDescriptor");
  return tensor;
}

/// cuDNN pads both ends alike, which does no harm if it gives as many windows.
bool pads_evenly(const Axis& axis) {
  Axis even = axis;
  even.after = axis.before;
  return even.length + 2 * even.before >= even.span() && even.windows() == axis.windows();
}

bool fits_descriptors(const Convolution& shape) {
  return pads_evenly(shape.height) && pads_evenly(shape.width()) &&
         std::max({shape.input_pixels() * shape.inputs, shape.output_pixels() * shape.outputs,
                   shape.outputs * shape.filter_size()}) < Index{1} << 31;
}

}  // namespace

Convolutions::Convolutions(cudaStream_t stream, bool tf32, std::function<void*(Index)> workspace)
    : handle_([](cudnnHandle_t* handle) {
        // The first cudnnCreate of a process must not run beside another.
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        check(cudnnCreate(handle), "cudnnCreate");
      }),
      tf32_(tf32),
      workspace_(std::move(workspace)) {
  check(cudnnSetStream(handle_.get(), stream), "cudnnSetStream");
}

template <class Ranking, class Algorithm, class Rank, class Size>
bool Convolutions::choose(Choice<Algorithm>& choice, std::initializer_list<Algorithm> preferred,
                          Rank rank, Size size) const {
  if (std::exchange(choice.made, true)) return choice.algorithm.has_value();
  // cuDNN's ranking only says what it can do; its order is not used.
  constexpr const char* kRanking = "ranking cuDNN's algorithms";
  std::array<Ranking, 32> ranking{};
  int count = 0;
  if (!is_supported(rank(static_cast<int>(ranking.size()), &count, ranking.data()), kRanking)) {
    return false;
  }
  for (const Algorithm algorithm : preferred) {
    const auto usable = [&](const Ranking& entry) {
      const bool exact = entry.mathType == CUDNN_FMA_MATH || entry.mathType == CUDNN_DEFAULT_MATH;
      return entry.algo == algorithm && (tf32_ || exact) &&
             entry.determinism == CUDNN_DETERMINISTIC && is_supported(entry.status, kRanking);
    };
    if (std::any_of(ranking.begin(), ranking.begin() + count, usable) &&
        is_supported(size(algorithm, &choice.workspace_bytes), "sizing cuDNN's workspace") &&
        choice.workspace_bytes <= kMaxWorkspaceBytes) {
      choice.algorithm = algorithm;
      return true;
    }
  }
  return false;
}

bool Convolutions::forward(const Convolution& shape, const float* x, const float* w, float* y) {
  Problem* p = problem(shape);
  if (p == nullptr) return false;
  const auto about = [&](auto query) {
    return std::bind_front(query, handle_.get(), p->x.get(), p->w.get(), p->convolution.get(),
                           p->y.get());
  };
  if (!choose<cudnnConvolutionFwdAlgoPerf_t>(p->forward,
                                             {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                              CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM},
                                             about(cudnnGetConvolutionForwardAlgorithm_v7),
                                             about(cudnnGetConvolutionForwardWorkspaceSize))) {
    return false;
  }
  const std::size_t bytes = p->forward.workspace_bytes;
  check(
      cudnnConvolutionForward(handle_.get(), &kOne, p->x.get(), x, p->w.get(), w,
                              p->convolution.get(), p->forward.algorithm.value(),
                              workspace_(static_cast<Index>(bytes)), bytes, &kZero, p->y.get(), y),
      "cudnnConvolutionForward", shape);
  return true;
}

bool Convolutions::input_gradient(const Convolution& shape, const float* dy, const float* w,
                                  float* dx) {
  Problem* p = problem(shape);
  if (p == nullptr) return false;
  const auto about = [&](auto query) {
    return std::bind_front(query, handle_.get(), p->w.get(), p->y.get(), p->convolution.get(),
                           p->x.get());
  };
  if (!choose<cudnnConvolutionBwdDataAlgoPerf_t>(
          p->input_gradient, {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1},
          about(cudnnGetConvolutionBackwardDataAlgorithm_v7),
          about(cudnnGetConvolutionBackwardDataWorkspaceSize))) {
    return false;
  }
  const std::size_t bytes = p->input_gradient.workspace_bytes;
  check(cudnnConvolutionBackwardData(handle_.get(), &kOne, p->w.get(), w, p->y.get(), dy,
                                     p->convolution.get(), p->input_gradient.algorithm.value(),
                                     workspace_(static_cast<Index>(bytes)), bytes, &kZero,
                                     p->x.get(), dx),
        "cudnnConvolutionBackwardData", shape);
  return true;
}

bool Convolutions::weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                   float* dw) {
  Problem* p = problem(shape);
  if (p == nullptr) return false;
  const auto about = [&](auto query) {
    return std::bind_front(query, handle_.get(), p->x.get(), p->y.get(), p->convolution.get(),
                           p->w.get());
  };
  if (!choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
          p->weight_gradient, {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1},
          about(cudnnGetConvolutionBackwardFilterAlgorithm_v7),
          about(cudnnGetConvolutionBackwardFilterWorkspaceSize))) {
    return false;
  }
  const std::size_t bytes = p->weight_gradient.workspace_bytes;
  check(cudnnConvolutionBackwardFilter(handle_.get(), &kOne, p->x.get(), x, p->y.get(), dy,
                                       p->convolution.get(), p->weight_gradient.algorithm.value(),
                                       workspace_(static_cast<Index>(bytes)), bytes, &kZero,
                                       p->w.get(), dw),
        "cudnnConvolutionBackwardFilter", shape);
  return true;
}

Convolutions::Problem* Convolutions::problem(const Convolution& shape) {
  if (!fits_descriptors(shape)) return nullptr;
  auto known = problems_.find(shape);
  if (known == problems_.end()) known = problems_.emplace(shape, describe(shape)).first;
  return &known->second;
}

Convolutions::Problem Convolutions::describe(const Convolution& shape) const {
  const Axis& height = shape.height;
  Problem p{
      .x = describe_images(shape.batch, height.length, shape.length, shape.inputs),
      .y = describe_images(shape.batch, height.windows(), shape.output_length(), shape.outputs)};
  p.w = decltype(p.w)(
      [](auto* made) { check(cudnnCreateFilterDescriptor(made), "cudnnCreateFilterDescriptor"); });
  check(cudnnSetFilter4dDescriptor(p.w.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC,
                                   as_int(shape.outputs), as_int(shape.inputs / shape.groups),
                                   as_int(height.kernel), as_int(shape.kernel)),
        "cudnnSetFilter4dDescriptor", shape);
  p.convolution = decltype(p.convolution)([](auto* made) {
    check(cudnnCreateConvolutionDescriptor(made), "cudnnCreateConvolutionDescriptor");
  });
  check(cudnnSetConvolution2dDescriptor(
            p.convolution.get(), as_int(height.before), as_int(shape.before), as_int(height.stride),
            as_int(shape.stride), as_int(height.dilation), as_int(shape.dilation),
            CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        "cudnnSetConvolution2dDescriptor", shape);
  check(cudnnSetConvolutionGroupCount(p.convolution.get(), as_int(shape.groups)),
        "cudnnSetConvolutionGroupCount", shape);
  // The default permits TF32.
  check(
      cudnnSetConvolutionMathType(p.convolution.get(), tf32_ ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH),
      "cudnnSetConvolutionMathType", shape);
  return p;
}

}  // namespace tutti::gpu
