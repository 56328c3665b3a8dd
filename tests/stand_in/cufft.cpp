#include <cufft.h>

#include <algorithm>

#include "cpu/cpu_device.h"
#include "machine.h"

using namespace tutti;
using namespace tutti::stand_in;

namespace {

struct FftPlan {
  int gpu;
  bool allocates = true;
  cufftType type{};
  Fft shape{};
  Index sample_distance = 0;
  Index bin_distance = 0;
  std::size_t work_bytes = 0;
  void* work = nullptr;
  cudaStream_t stream = nullptr;
};

/// Guarded by the machine's lock.
std::deque<FftPlan>& plans() {
  static std::deque<FftPlan> plans;
  return plans;
}

void transform_row(const FftPlan& plan, float* samples, Complex* bins) {
  const Fft one{plan.shape.size, 1};
  const Buffer aligned =
      cpu::CpuDevice().allocate(bytes_of<Complex>(one.sample_stride() + one.bin_stride()));
  auto* own_samples = aligned.as<float>();
  Complex* own_bins = aligned.as<Complex>() + one.sample_stride();
  if (plan.type == CUFFT_R2C) {
    std::copy_n(samples, one.size, own_samples);
    Machine()->maths.fft(one, own_samples, own_bins);
    std::copy_n(own_bins, one.bins(), bins);
    return;
  }
  require(bins[0].im == 0 && (one.size % 2 == 1 || bins[one.size / 2].im == 0),
          "C2R needs real DC and Nyquist bins");
  std::copy_n(bins, one.bins(), own_bins);
  Machine()->maths.inverse_fft(one, own_bins, own_samples);
  std::copy_n(own_samples, one.size, samples);
  poison(bins, bytes_of<Complex>(one.bins()));
}

cufftResult execute(cufftHandle handle, cufftType type, float* samples, cufftComplex* spectrum) {
  const Machine machine("cufftExec");
  const FftPlan plan = plans().at(handle);
  require(plan.gpu == this_thread().gpu,
          "a cuFFT plan is used from the wrong device, or after its end");
  require(plan.type == type, "a cuFFT plan has one direction");
  require(reinterpret_cast<std::uintptr_t>(samples) % 8 == 0,
          "cuFFT needs real data aligned like complex");
  const Index last = plan.shape.count - 1;
  machine.require_on_gpu(plan.work, plan.work_bytes, plan.gpu);
  machine.require_on_gpu(samples, bytes_of<float>(last * plan.sample_distance + plan.shape.size),
                         plan.gpu);
  machine.require_on_gpu(spectrum, bytes_of<Complex>(last * plan.bin_distance + plan.shape.bins()),
                         plan.gpu);
  Machine::enqueue(plan.stream, [=] {
    Machine().require_on_gpu(plan.work, plan.work_bytes, plan.gpu);  // it may have been freed since
    poison(plan.work, plan.work_bytes);
    for (Index row = 0; row <= last; ++row) {
      transform_row(plan, samples + row * plan.sample_distance,
                    reinterpret_cast<Complex*>(spectrum) + row * plan.bin_distance);
    }
  });
  return CUFFT_SUCCESS;
}

cufftResult change(cufftHandle handle, const std::function<void(FftPlan&)>& how) {
  const Machine machine;
  how(plans().at(handle));
  return CUFFT_SUCCESS;
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  const Machine machine("cufftCreate");
  machine.require_quiet("planning an FFT");
  *handle = static_cast<cufftHandle>(plans().size());
  plans().push_back({this_thread().gpu});
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
  return change(plan, [](FftPlan& p) { p.gpu = -1; });
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
  return change(plan, [&](FftPlan& p) { p.allocates = autoAllocate != 0; });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return change(plan, [&](FftPlan& p) { p.stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* workArea) {
  return change(plan, [&](FftPlan& p) { p.work = workArea; });
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* n, long long* inembed,
                                long long istride, long long idist, long long* onembed,
                                long long ostride, long long odist, cufftType type, long long batch,
                                size_t* workSize) {
  require(rank == 1 && istride == 1 && ostride == 1, "the stand-in has only dense 1-D transforms");
  require(inembed != nullptr && onembed != nullptr, "without embeddings, cuFFT ignores distances");
  return change(plan, [&](FftPlan& p) {
    require(!p.allocates, "a plan must not own its work area");
    p.type = type;
    p.shape = {*n, batch};
    p.sample_distance = type == CUFFT_R2C ? idist : odist;
    p.bin_distance = type == CUFFT_R2C ? odist : idist;
    p.work_bytes = *workSize = bytes_of<Complex>(*n * batch);
  });
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* idata, cufftComplex* odata) {
  return execute(plan, CUFFT_R2C, idata, odata);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* idata, cufftReal* odata) {
  return execute(plan, CUFFT_C2R, odata, idata);
}

cufftResult cufftGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUFFT_SUCCESS;
}
