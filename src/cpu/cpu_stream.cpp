#include "cpu/cpu_stream.h"

#include <cstring>

#include "cpu/convolution/depthwise.h"
#include "cpu/convolution/direct.h"
#include "cpu/convolution/winograd.h"
#include "cpu/gemm/gemm.h"
#include "device/host_kernel.h"

namespace tutti::cpu {
namespace {

/// Only the products can add to what is there.
Method method_for(const ConvolutionPass& pass) {
  return pass.accumulate ? Method::Gemm : cpu::method_for(pass.shape);
}

}  // namespace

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
  const Extent items = call.extent.items();
  call.on_host(call.kernel, call.extent, {{0, items.rows}, {0, items.columns}});
}

void CpuStream::gemm(const Gemm& product) {
  for (Index i = 0; i < product.batch; ++i) {
    Gemm one = product;
    one.batch = 1;
    one.a.data += i * one.a.batch_stride;
    one.b.data += i * one.b.batch_stride;
    one.c.data += i * one.c.batch_stride;
    Ahead nothing;
    cpu::gemm(one, packing_, nothing);
  }
}

void CpuStream::convolve(const ConvolutionPass& pass, const float* a, const float* b,
                         float* result) {
  const Method method = method_for(pass);
  if (method == Method::Winograd) {
    return winograd::run(pass.product, pass.shape, a, b, result, workspace_, packing_);
  }
  if (method == Method::Direct) return direct::run(pass, a, b, result, workspace_);
  if (method == Method::Depthwise) return depthwise::run(pass, a, b, result, workspace_);
  if (method == Method::Onednn && !real_time_ && onednn_.run(pass, a, b, result, workspace_))
    return;
  Stream::convolve(pass, a, b, result);
}

Index CpuStream::workspace_bytes(const ConvolutionPass& pass) {
  const Method method = method_for(pass);
  if (method == Method::Winograd) return winograd::room_bytes(pass.product, pass.shape);
  if (method == Method::Direct) return direct::room_bytes(pass);
  if (method == Method::Depthwise) return depthwise::room_bytes(pass.shape);
  const auto of_onednn = method == Method::Onednn ? onednn_.workspace_bytes(pass) : std::nullopt;
  return of_onednn.value_or(fallback_workspace_bytes(pass.shape));
}

void CpuStream::fft(const Fft& shape, const float* samples, Complex* bins) {
  transform(shape.size).forward(samples, bins, shape.count);
}

void CpuStream::inverse_fft(const Fft& shape, Complex* bins, float* samples) {
  transform(shape.size).inverse(bins, samples, shape.count);
}

void CpuStream::compare_stfts(const StftComparison& work) {
  transform(work.fft_size).compare(work);
}

RealFft& CpuStream::transform(Index size) {
  return transforms_.try_emplace(size, size).first->second;
}

}  // namespace tutti::cpu
