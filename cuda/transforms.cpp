#include "cuda/transforms.h"

namespace tutti::gpu {
namespace {

static_assert(sizeof(Complex) == sizeof(cufftComplex));

void check_fft(cufftResult status, const char* call, const Fft& shape) {
  if (status == CUFFT_SUCCESS) return;
  const std::string what = fmt::format("{} for {} frames of {}", call, shape.count, shape.size);
  if (status == CUFFT_ALLOC_FAILED) throw OutOfMemory("{} found no GPU memory", what);
  fail(what, fmt::format("cuFFT status {}", static_cast<int>(status)));
}

}  // namespace

void Transforms::forward(const Fft& shape, const float* samples, Complex* bins) {
  check_fft(cufftExecR2C(ready_plan(shape, CUFFT_R2C), const_cast<float*>(samples),
                         reinterpret_cast<cufftComplex*>(bins)),
            "cufftExecR2C", shape);
}

void Transforms::inverse(const Fft& shape, Complex* bins, float* samples) {
  check_fft(
      cufftExecC2R(ready_plan(shape, CUFFT_C2R), reinterpret_cast<cufftComplex*>(bins), samples),
      "cufftExecC2R", shape);
}

Index Transforms::workspace_bytes(const Fft& shape) const {
  return static_cast<Index>(std::max(make_plan(shape, CUFFT_R2C).workspace_bytes,
                                     make_plan(shape, CUFFT_C2R).workspace_bytes));
}

Transforms::Plan Transforms::make_plan(const Fft& shape, cufftType type) const {
  Plan plan{Owned<cufftHandle, cufftDestroy>(
      [&](cufftHandle* handle) { check_fft(cufftCreate(handle), "cufftCreate", shape); })};
  const cufftHandle handle = plan.handle.get();
  check_fft(cufftSetAutoAllocation(handle, 0), "cufftSetAutoAllocation", shape);
  // Without the embedding sizes, cuFFT would ignore the distances between rows.
  long long size = shape.size;
  long long in = type == CUFFT_R2C ? shape.sample_stride() : shape.bin_stride();
  long long out = type == CUFFT_R2C ? shape.bin_stride() : shape.sample_stride();
  check_fft(cufftMakePlanMany64(handle, 1, &size, &in, 1, in, &out, 1, out, type, shape.count,
                                &plan.workspace_bytes),
            "cufftMakePlanMany64", shape);
  check_fft(cufftSetStream(handle, stream_), "cufftSetStream", shape);
  return plan;
}

cufftHandle Transforms::ready_plan(const Fft& shape, cufftType type) {
  auto entry = plans_.find({shape, type});
  if (entry == plans_.end())
    entry = plans_.emplace(std::pair(shape, type), make_plan(shape, type)).first;
  const Plan& plan = entry->second;
  // The workspace may have moved since the last call. cuFFT wants one even where it uses none.
  void* area = workspace_(std::max<Index>(1, static_cast<Index>(plan.workspace_bytes)));
  check_fft(cufftSetWorkArea(plan.handle.get(), area), "cufftSetWorkArea", shape);
  return plan.handle.get();
}

}  // namespace tutti::gpu
