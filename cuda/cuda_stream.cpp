#include "cuda/cuda_stream.h"

#include <nvtx3/nvToolsExt.h>

#include <array>

#include "cuda/kernel_registry.h"

namespace tutti::gpu {
namespace {

/// Files of ever new lengths would otherwise pile up plans.
constexpr std::size_t kMaxCachedPlans = 256;

}  // namespace

CudaStream::CudaStream(CudaDevice& device)
    : device_(device),
      stream_([](cudaStream_t* stream) {
        check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking),
              "cudaStreamCreateWithFlags");
      }),
      reached_(make_event()),
      transforms_(handle(), [this](Index bytes) { return workspace(bytes); }) {}

// Queued work may still use the plans and the pinned memory.
CudaStream::~CudaStream() { cudaStreamSynchronize(handle()); }

void CudaStream::write(void* device, const void* host, Index bytes) {
  if (bytes > 0) {
    check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, handle()),
          "a copy to the GPU");
  }
  finish();
}

void CudaStream::read(void* host, const void* device, Index bytes) {
  if (bytes > 0) {
    check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, handle()),
          "a copy from the GPU");
  }
  finish();
}

void CudaStream::copy(void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, handle()), "a copy on the GPU");
}

void CudaStream::zero(void* device, Index bytes) {
  if (bytes > 0) check(cudaMemsetAsync(device, 0, bytes, handle()), "cudaMemsetAsync");
}

void CudaStream::launch(const KernelCall& call) {
  const Index items = items_of(call.form, call.extent).count();
  const int threads = threads_in_block(call.form);
  const int blocks = as_int(call.form == Form::Rows ? items : ceil_div(items, threads));
  Extent extent = call.extent;
  std::array<void*, 2> arguments{const_cast<void*>(call.kernel), &extent};
  check(cudaLaunchKernel(find_kernel(call.name), dim3(blocks), dim3(threads), arguments.data(), 0,
                         handle()),
        call.name);
}

void CudaStream::gemm(const Gemm& product) {
  if (!blas_) blas_.emplace(device_, handle(), device_.options().tf32);
  blas_->gemm(product);
}

template <class Attempt>
bool CudaStream::on_cudnn(const Convolution& shape, Attempt attempt) {
  if (!device_.options().cudnn) return false;
  if (!convolutions_) {
    convolutions_.emplace(handle(), device_.options().tf32,
                          [this](Index bytes) { return workspace(bytes); });
  }
  if (attempt(*convolutions_)) return true;
  device_.notice_once(fmt::format(
      "cuDNN has no deterministic algorithm for {}; cuBLAS runs it instead", to_text(shape)));
  return false;
}

void CudaStream::convolve(const Convolution& shape, const float* x, const float* w, float* y) {
  if (on_cudnn(shape, [&](Convolutions& cudnn) { return cudnn.forward(shape, x, w, y); })) return;
  Stream::convolve(shape, x, w, y);
}

void CudaStream::convolve_input_gradient(const Convolution& shape, const float* dy, const float* w,
                                         float* dx) {
  if (on_cudnn(shape, [&](Convolutions& cudnn) { return cudnn.input_gradient(shape, dy, w, dx); }))
    return;
  Stream::convolve_input_gradient(shape, dy, w, dx);
}

void CudaStream::convolve_weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                          float* dw) {
  if (on_cudnn(shape, [&](Convolutions& cudnn) { return cudnn.weight_gradient(shape, x, dy, dw); }))
    return;
  Stream::convolve_weight_gradient(shape, x, dy, dw);
}

void CudaStream::fft(const Fft& shape, const float* samples, Complex* bins) {
  transforms_.forward(shape, samples, bins);
}

void CudaStream::inverse_fft(const Fft& shape, Complex* bins, float* samples) {
  transforms_.inverse(shape, bins, samples);
}

void CudaStream::wait_for(Stream& other) {
  auto& awaited = dynamic_cast<CudaStream&>(other);
  check(cudaEventRecord(awaited.reached_.get(), awaited.handle()), "cudaEventRecord");
  check(cudaStreamWaitEvent(handle(), awaited.reached_.get(), 0), "cudaStreamWaitEvent");
}

void CudaStream::replay(std::uintptr_t key, const std::function<void()>& work) {
  if (device_.options().graphs) {
    recordings_.replay(key, handle(), work);
  } else {
    work();
  }
}

void CudaStream::begin_label(const char* name) { nvtxRangePushA(name); }

void CudaStream::end_label() { nvtxRangePop(); }

void CudaStream::finish() {
  check(cudaStreamSynchronize(handle()), "queued work");
  if (!recordings_.empty()) return;
  if (transforms_.size() > kMaxCachedPlans) transforms_.clear();
  if (convolutions_ && convolutions_->size() > kMaxCachedPlans) convolutions_->clear();
}

void* CudaStream::workspace(Index bytes) {
  if (bytes > workspace_.bytes()) {
    check(cudaStreamSynchronize(handle()), "queued work");
    recordings_.discard_graphs();  // they hold the old address
    workspace_ = {};
    workspace_ = device_.allocate(bytes);
  }
  return workspace_.as<void>();
}

}  // namespace tutti::gpu
