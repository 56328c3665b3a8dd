#include "cuda/cuda_stream.h"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <bit>

#include "cuda/kernel_registry.h"
#include "device/footprint.h"
#include "device/grid.h"

namespace tutti::gpu {
namespace {

/// Files of ever new lengths would otherwise pile up plans.
constexpr std::size_t kMaxCachedPlans = 256;

}  // namespace

CudaStream::CudaStream(CudaDevice& device)
    : device_(device),
      stream_(make_queue()),
      reached_(make_event()),
      staging_(device),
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
  const RegisteredKernel& kernel = find_kernel(call.name, call.size);
  const bool wide = call.footprint(call.kernel, call.extent).wide;
  for (Grid grid : grids_of(call, wide)) {
    std::array<void*, 2> arguments{const_cast<void*>(call.kernel), &grid};
    check(cudaLaunchKernel(wide ? kernel.wide : kernel.plain, dim3(grid.blocks), dim3(call.threads),
                           arguments.data(), 0, handle()),
          call.name);
  }
}

void CudaStream::gemm(const Gemm& product) {
  if (!blas_) blas_.emplace(device_, handle(), device_.options().tf32);
  blas_->gemm(product);
}

Convolutions& CudaStream::convolutions() {
  if (!convolutions_) {
    convolutions_.emplace(device_, handle(), [this](Index bytes) { return workspace(bytes); });
  }
  return *convolutions_;
}

void CudaStream::convolve(const ConvolutionPass& pass, const float* a, const float* b,
                          float* result) {
  // One recording is a product or two on the input as it lies, and those need no plan.
  const bool few_products = varying_ && pass.shape.batch == 1 && pass.shape.is_plain() &&
                            pass.shape.kernel <= 4 * pass.shape.stride;
  if (device_.options().cudnn && !few_products) {
    if (convolutions().run(pass, a, b, result)) return;
    device_.notice_once(fmt::format(
        "cuDNN has no deterministic engine for {}; cuBLAS runs it instead", to_text(pass.shape)));
  }
  Stream::convolve(pass, a, b, result);
}

// On zeros, so an engine must leave the result as it was if it adds to it, and else make it zero.
std::string CudaStream::try_engines(const ConvolutionPass& pass) {
  // More bits than TF32 keeps.
  constexpr float kMark = 0.1F;
  const auto [a, b, size] = pass.sizes();
  const Buffer left = device_.allocate(bytes_of<float>(a));
  const Buffer right = device_.allocate(bytes_of<float>(b));
  const Buffer result = device_.allocate(bytes_of<float>(size));
  for (const Buffer* buffer : {&left, &right}) zero(buffer->as<void>(), buffer->bytes());
  for (std::vector<float> values;; convolutions().pass_over(pass)) {
    values.assign(size, kMark);
    write(result.as<void>(), values.data(), result.bytes());
    if (!convolutions().run(pass, left.as<float>(), right.as<float>(), result.as<float>())) {
      return "";
    }
    const std::string& name = convolutions().plan(pass)->engine.name;
    check(cudaStreamSynchronize(handle()),
          fmt::format("cuDNN's engine {} for {}, which TUTTI_NO_CUDNN=1 avoids,", name,
                      to_text(pass)));
    read(values.data(), result.as<void>(), result.bytes());
    if (std::ranges::count(values, pass.accumulate ? kMark : 0) == size) return name;
  }
}

Index CudaStream::workspace_bytes(const Workload& work) {
  bool multiplies = work.has_products;
  Index shared = 0;
  for (const ConvolutionPass& pass : work.convolutions) {
    const EnginePlan* plan = device_.options().cudnn ? convolutions().plan(pass) : nullptr;
    multiplies = multiplies || plan == nullptr;
    shared = std::max(
        shared, plan != nullptr ? plan->workspace_bytes : fallback_workspace_bytes(pass.shape));
  }
  for (const Fft& shape : work.transforms) {
    shared = std::max(shared, transforms_.workspace_bytes(shape));
  }
  return shared + (multiplies ? Blas::kWorkspaceBytes : 0) + work.fed_bytes;
}

// In powers of two, a few plans serve every length.
template <class F>
void CudaStream::for_each_piece(const Fft& shape, F f) const {
  for (Index first = 0; first < shape.count;) {
    const auto left = static_cast<std::uint64_t>(shape.count - first);
    const Fft piece{shape.size, static_cast<Index>(varying_ ? std::bit_floor(left) : left)};
    f(piece, first);
    first += piece.count;
  }
}

void CudaStream::fft(const Fft& shape, const float* samples, Complex* bins) {
  for_each_piece(shape, [&](const Fft& piece, Index row) {
    transforms_.forward(piece, samples + row * shape.sample_stride(),
                        bins + row * shape.bin_stride());
  });
}

void CudaStream::inverse_fft(const Fft& shape, Complex* bins, float* samples) {
  for_each_piece(shape, [&](const Fft& piece, Index row) {
    transforms_.inverse(piece, bins + row * shape.bin_stride(),
                        samples + row * shape.sample_stride());
  });
}

void CudaStream::wait_for(Stream& other) {
  if (&other == this) return;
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
  // A graph, of this stream or of another, may hold the plans.
  if (device_.options().graphs && !varying_) return;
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
