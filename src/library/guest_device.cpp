#include "library/guest_device.h"

#include <omp.h>

#include <cfenv>
#include <charconv>

#include "core/error.h"
#include "cpu/cpu_device.h"
#include "cuda/backend.h"

namespace tutti {
namespace {

/// Entering a device changes these settings of a thread. The caller's own rounding or traps would
/// change the result.
class ThreadSettings {
 public:
  ThreadSettings() {
    std::fegetenv(&floats_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~ThreadSettings() {
    omp_set_num_threads(threads_);
    std::fesetenv(&floats_);
  }
  ThreadSettings(const ThreadSettings&) = delete;
  ThreadSettings& operator=(const ThreadSettings&) = delete;

 private:
  std::fenv_t floats_{};
  int threads_ = omp_get_max_threads();
};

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

GuestDevice::GuestDevice(std::string_view name) {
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
    if (gpu_ != nullptr) gpu_->visit([this] { evaluator_.reset(); });
  } catch (const Error&) {
    // The GPU has failed, or CUDA has shut down because the process is ending. Its libraries
    // must then not be called again.
    std::ignore = evaluator_.release();
    std::ignore = gpu_.release();
  }
}

void GuestDevice::check_pointer(const char* name, const float* pointer) const {
  if (pointer == nullptr) throw InputError("{} is a null pointer", name);
  if (gpu_ != nullptr && !gpu_->holds(pointer)) {
    throw InputError("{} is not in the memory of {}; copy it there", name, device().name());
  }
}

void GuestDevice::run(CUstream_st* stream, const std::function<void(Evaluator&)>& work) {
  if (gpu_ == nullptr && stream != nullptr) throw InputError("the CPU takes no CUDA stream");
  const ThreadSettings callers;
  const auto entered = [&] {
    device().enter();
    if (evaluator_ == nullptr) {
      evaluator_ = std::make_unique<Evaluator>(device(), nullptr, Evaluator::Shapes::Recurring);
    }
    try {
      if (gpu_ != nullptr) evaluator_->wait_for(gpu_->after(stream));
      work(*evaluator_);
    } catch (...) {
      evaluator_.reset();  // waits for queued work, which may use the caller's memory
      throw;
    }
  };
  if (gpu_ != nullptr) {
    gpu_->visit(entered);
  } else {
    entered();
  }
}

}  // namespace tutti
