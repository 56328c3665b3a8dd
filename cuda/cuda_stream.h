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
  void convolve(const ConvolutionPass& pass, const float* a, const float* b,
                float* result) override;
  void fft(const Fft& shape, const float* samples, Complex* bins) override;
  void inverse_fft(const Fft& shape, Complex* bins, float* samples) override;

  void wait_for(Stream& other) override;
  void replay(std::uintptr_t key, const std::function<void()>& work) override;
  void expect_varying_shapes() override { varying_ = true; }
  void begin_label(const char* name) override;
  void end_label() override;
  void* workspace(Index bytes) override;

  /// As Device::workspace_bytes.
  Index workspace_bytes(const Workload& work);
  /// Runs the pass on cuDNN's engines until one does it. Returns its name, or nothing if none does.
  std::string try_engines(const ConvolutionPass& pass);

 private:
  void finish();
  Convolutions& convolutions();
  /// Calls f(piece, its first row) with transforms that add up to `shape`.
  template <class F>
  void for_each_piece(const Fft& shape, F f) const;

  CudaDevice& device_;
  Queue stream_;
  Event reached_;
  Staging staging_;
  /// Shared by cuDNN, cuFFT and unfolding, whose calls run one after another.
  Buffer workspace_;
  // The libraries start on first use, which a stream for collectives never comes to.
  std::optional<Blas> blas_;
  std::optional<Convolutions> convolutions_;
  Transforms transforms_;
  Recordings recordings_;
  bool varying_ = false;
};

}  // namespace tutti::gpu
