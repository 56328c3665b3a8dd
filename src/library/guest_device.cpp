#include "library/guest_device.h"

#include <charconv>

#include "core/error.h"
#include "cpu/cpu_device.h"
#include "cuda/backend.h"
#include "library/guest_thread.h"

namespace tutti {
namespace {

int gpu_number(std::string_view name) {
  constexpr std::string_view kPrefix = "cuda:";
  int gpu = -1;
  const char* end = name.data() + name.size();
  if (!name.starts_with(kPrefix) ||
      std::from_chars(name.data() + kPrefix.size(), end, gpu).ptr != end || gpu < 0) {
    throw InputError(R"(there is no device {:?}; use "cpu" or "cuda:N")", name);
  }
  return gpu;
}

}  // namespace

GuestDevice::GuestDevice(std::string_view name, const losses::LossSet& losses, Index sample_rate)
    : losses_(losses), sample_rate_(sample_rate) {
  if (name == "cpu") {
    cpu_ = std::make_unique<cpu::CpuDevice>();
    return;
  }
  const int gpu = gpu_number(name);
  const gpu::CudaSearch search = gpu::find_cuda();
  if (search.backend == nullptr) throw Error("{}: {}", name, search.reason);
  if (const int count = search.backend->gpu_count(); gpu >= count) {
    throw InputError("there is no {}; the last GPU is cuda:{}", name, count - 1);
  }
  gpu_ = search.backend->borrow(gpu);
}

GuestDevice::~GuestDevice() {
  try {
    if (gpu_ != nullptr) gpu_->visit([this] { runner_.reset(); });
  } catch (const Error&) {
    // The GPU has failed, or CUDA has shut down because the process is ending. Its libraries
    // must then not be called again.
    std::ignore = runner_.release();
    std::ignore = gpu_.release();
  }
}

void GuestDevice::check_pointer(const char* name, const float* pointer) const {
  if (pointer == nullptr) throw InputError("{} is a null pointer", name);
  if (gpu_ != nullptr && !gpu_->holds(pointer)) {
    throw InputError("{} is not in the memory of {}; copy it there", name, device().name());
  }
}

void GuestDevice::visit(const std::function<void()>& work) {
  const GuestThread guest;
  const auto entered = [&] {
    device().enter();
    try {
      work();
    } catch (...) {
      runner_.reset();  // waits for queued work, which may use the caller's memory
      throw;
    }
  };
  if (gpu_ != nullptr) {
    gpu_->visit(entered);
  } else {
    entered();
  }
}

void GuestDevice::run(const LossCall& call, Index threads, CUstream_st* stream) {
  if (gpu_ == nullptr && stream != nullptr) throw InputError("the CPU takes no CUDA stream");
  if (gpu_ != nullptr && gpu_->is_capturing(stream)) {
    throw InputError("the loss cannot be captured in a CUDA graph, since its memory may move");
  }
  visit([&] {
    if (runner_ == nullptr) runner_ = std::make_unique<LossRunner>(device(), losses_, sample_rate_);
    if (gpu_ != nullptr) gpu_->order(stream, runner_->stream());
    runner_->run(call, threads);
    if (gpu_ != nullptr) gpu_->order(runner_->stream(), stream);
  });
}

Metrics GuestDevice::terms() {
  if (runner_ == nullptr) throw Error("{} has failed since the last call", device().name());
  Metrics found;
  visit([&] { found = runner_->terms(); });
  return found;
}

}  // namespace tutti
