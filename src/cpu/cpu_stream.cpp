#include "cpu/cpu_stream.h"

#include <cstring>

#include "cpu/gemm.h"
#include "cpu/winograd.h"
#include "device/host_kernel.h"

namespace tutti {

void CpuStream::feed(std::span<const Upload> uploads) {
  for (const Upload& upload : uploads) copy(upload.to, upload.from, upload.bytes);
}

void CpuStream::copy(void* to, const void* from, Index bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void CpuStream::zero(void* device, Index bytes) {
  if (bytes > 0) std::memset(device, 0, bytes);
}

void CpuStream::launch(const KernelCall& call) {
  const Extent items = items_of(call.form, call.extent);
  call.on_host(call.kernel, call.extent, {{0, items.rows}, {0, items.columns}});
}

void CpuStream::gemm(const Gemm& product) {
  cpu::Ahead nothing;
  cpu::gemm(product, packing_, nothing);
}

void CpuStream::convolve(const Convolution& shape, const float* x, const float* w, float* y) {
  if (convolve_specially(cpu::Product::Output, shape, x, w, y)) return;
  Stream::convolve(shape, x, w, y);
}

void CpuStream::convolve_input_gradient(const Convolution& shape, const float* dy, const float* w,
                                        float* dx) {
  if (convolve_specially(cpu::Product::InputGradient, shape, dy, w, dx)) return;
  Stream::convolve_input_gradient(shape, dy, w, dx);
}

void CpuStream::convolve_weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                         float* dw) {
  if (convolve_specially(cpu::Product::WeightGradient, shape, x, dy, dw)) return;
  Stream::convolve_weight_gradient(shape, x, dy, dw);
}

void CpuStream::fft(const Fft& shape, const float* samples, Complex* bins) {
  RealFft& plan = transform(shape.size);
  for (Index row = 0; row < shape.count; ++row) {
    plan.forward(samples + row * shape.sample_stride(), bins + row * shape.bin_stride());
  }
}

void CpuStream::inverse_fft(const Fft& shape, Complex* bins, float* samples) {
  RealFft& plan = transform(shape.size);
  for (Index row = 0; row < shape.count; ++row) {
    plan.inverse(bins + row * shape.bin_stride(), samples + row * shape.sample_stride());
  }
}

bool CpuStream::convolve_specially(cpu::Product product, const Convolution& shape, const float* a,
                                   const float* b, float* result) {
  const cpu::Method method = cpu::method_for(shape);
  if (method != cpu::Method::Winograd) {
    return method == cpu::Method::Onednn && onednn_.run(product, shape, a, b, result, workspace_);
  }
  cpu::winograd::run(product, shape, a, b, result, workspace_, packing_);
  return true;
}

RealFft& CpuStream::transform(Index size) {
  return transforms_.try_emplace(size, size).first->second;
}

}  // namespace tutti
