#include "cuda/borrowed_gpu.h"

#include "cuda/cuda_stream.h"

namespace tutti::gpu {
namespace {

/// Gives the thread back its GPU at the end of a scope.
class CurrentGpuKeeper {
 public:
  CurrentGpuKeeper() { check(cudaGetDevice(&index_), "cudaGetDevice"); }
  ~CurrentGpuKeeper() { cudaSetDevice(index_); }
  CurrentGpuKeeper(const CurrentGpuKeeper&) = delete;
  CurrentGpuKeeper& operator=(const CurrentGpuKeeper&) = delete;

 private:
  int index_ = 0;
};

class Borrowed final : public BorrowedGpu {
 public:
  explicit Borrowed(int index) : index_(index), device_(index, {.graphs = false}) {}

  Device& device() override { return device_; }

  bool holds(const void* address) const override {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, address), "cudaPointerGetAttributes");
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == index_);
  }

  void visit(const std::function<void()>& work) override {
    const CurrentGpuKeeper keeper;
    check(cudaSetDevice(index_), "cudaSetDevice");
    work();
  }

  Stream& after(CUstream_st* theirs) override {
    if (!follower_) {
      reached_ = make_event();
      follower_.emplace(device_);
    }
    check(cudaEventRecord(reached_.get(), theirs), "cudaEventRecord on the caller's stream");
    check(cudaStreamWaitEvent(follower_->handle(), reached_.get(), 0), "cudaStreamWaitEvent");
    return *follower_;
  }

 private:
  int index_;
  CudaDevice device_;
  Event reached_;
  std::optional<CudaStream> follower_;
};

}  // namespace

std::unique_ptr<BorrowedGpu> borrow_gpu(int index) { return std::make_unique<Borrowed>(index); }

}  // namespace tutti::gpu
