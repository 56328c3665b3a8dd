#include "cuda/borrowed_gpu.h"

#include "cuda/cuda_stream.h"

namespace tutti::gpu {
namespace {

/// Gives the thread back its GPU at the end of a scope.
class CurrentGpuKeeper {
 public:
  CurrentGpuKeeper() { check(cudaGetDevice(&index_), "cudaGetDevice"); }
  ~CurrentGpuKeeper() {
    // The other program would take an error that stayed for its own.
    if (cudaSetDevice(index_) != cudaSuccess) cudaGetLastError();
  }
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

  bool is_capturing(CUstream_st* theirs) override {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    visit([&] { check(cudaStreamIsCapturing(theirs, &status), "cudaStreamIsCapturing"); });
    return status != cudaStreamCaptureStatusNone;
  }

  void visit(const std::function<void()>& work) override {
    const CurrentGpuKeeper keeper;
    check(cudaSetDevice(index_), "cudaSetDevice");
    work();
  }

  void order(CUstream_st* theirs, Stream& ours) override { chain(theirs, handle_of(ours)); }
  void order(Stream& ours, CUstream_st* theirs) override { chain(handle_of(ours), theirs); }

 private:
  static cudaStream_t handle_of(Stream& stream) {
    return dynamic_cast<CudaStream&>(stream).handle();
  }

  // A wait is for the event's last record at the time of the call, so one event serves all.
  void chain(cudaStream_t first, cudaStream_t second) {
    if (!reached_) reached_ = make_event();
    check(cudaEventRecord(reached_.get(), first), "cudaEventRecord beside the caller's stream");
    check(cudaStreamWaitEvent(second, reached_.get(), 0), "cudaStreamWaitEvent");
  }

  int index_;
  CudaDevice device_;
  Event reached_;
};

}  // namespace

std::unique_ptr<BorrowedGpu> borrow_gpu(int index) { return std::make_unique<Borrowed>(index); }

}  // namespace tutti::gpu
