// A CUDA stream with its own library handles, plans and workspace, so that what it computes does
// not depend on what runs beside it.
#pragma once

#include <optional>

#include "cuda/blas.h"
#include "cuda/convolutions.h"
#include "cuda/cuda_device.h"
#include "cuda/recordings.h"
#include "cuda/staging.h"
#include "cuda/transforms.h"

namespace tutti::gpu {

class CudaStream final : public Stream {
 public:
  explicit CudaStream(CudaDevice& device);
  ~CudaStream() override;
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;

  cudaStream_t handle() const { return stream_.get(); }

  void write(void* device, const void* host, Index bytes) override;
  void read(void* host, const void* device, Index bytes) override;
  void feed(std::span<const Upload> uploads) override { staging_.feed(uploads, handle()); }
  void copy(void* to, const void* from, Index bytes) override;
  void zero(void* device, Index bytes) override;

  void launch(const KernelCall& call) override;
  void gemm(const Gemm& product) override;
  void convolve(const Convolution& shape, const float* x, const float* w, float* y) override;
  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* w,
                               float* dx) override;
  void convolve_weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dw) override;
  void fft(const Fft& shape, const float* samples, Complex* bins) override;
  void inverse_fft(const Fft& shape, Complex* bins, float* samples) override;

  void wait_for(Stream& other) override;
  void replay(std::uintptr_t key, const std::function<void()>& work) override;
  void begin_label(const char* name) override;
  void end_label() override;
  void* workspace(Index bytes) override;

 private:
  void finish();
  /// Returns whether cuDNN did the work.
  template <class Attempt>
  bool on_cudnn(const Convolution& shape, Attempt attempt);

  CudaDevice& device_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Event reached_;
  Staging staging_;
  /// Shared by cuDNN, cuFFT and unfolding, whose calls run one after another.
  Buffer workspace_;
  // The libraries start on first use, which a stream for collectives never comes to.
  std::optional<Blas> blas_;
  std::optional<Convolutions> convolutions_;
  Transforms transforms_;
  Recordings recordings_;
};

}  // namespace tutti::gpu
