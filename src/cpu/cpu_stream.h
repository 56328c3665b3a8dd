// The CPU's stream, which runs each call before it returns.
#pragma once

#include <map>

#include "cpu/convolution/onednn_convolutions.h"
#include "cpu/fft/real_fft.h"
#include "cpu/workspace.h"
#include "device/stream.h"

namespace tutti::cpu {

class CpuStream : public Stream {
 public:
  void write(void* device, const void* host, Index bytes) override { copy(device, host, bytes); }
  void read(void* host, const void* device, Index bytes) override { copy(host, device, bytes); }
  void feed(std::span<const Upload> uploads) override;
  void copy(void* to, const void* from, Index bytes) override;
  void zero(void* device, Index bytes) override;

  void launch(const KernelCall& call) override;
  void gemm(const Gemm& product) override;
  void convolve(const ConvolutionPass& pass, const float* a, const float* b,
                float* result) override;
  void fft(const Fft& shape, const float* samples, Complex* bins) override;
  void inverse_fft(const Fft& shape, Complex* bins, float* samples) override;
  void compare_stfts(const StftComparison& work) override;

  void expect_real_time() override { real_time_ = true; }
  void* workspace(Index bytes) override { return workspace_.get(bytes); }
  Index unfolding_bytes() const override { return Index{256} << 10; }
  /// What `convolve` would ask of the workspace.
  Index workspace_bytes(const ConvolutionPass& pass);

 private:
  RealFft& transform(Index size);

  std::map<Index, RealFft> transforms_;
  OnednnConvolutions onednn_;
  Workspace workspace_;
  Workspace packing_;
  /// oneDNN allocates in each call.
  bool real_time_ = false;
};

}  // namespace tutti::cpu
