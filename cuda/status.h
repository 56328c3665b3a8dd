// Turns the status codes of NVIDIA's libraries into exceptions, and owns their handles.
#pragma once

#include <cuda_runtime_api.h>

#include <limits>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/index.h"

namespace tutti::gpu {

/// Throws an Error that names the current GPU, the call, and the library's own words.
[[noreturn]] void fail(std::string_view call, std::string_view reason);

inline void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) fail(call, cudaGetErrorString(status));
}

/// For the libraries' 32-bit sizes.
inline int as_int(Index value) {
  if (value > std::numeric_limits<int>::max()) {
    throw InputError(
        "a size of {} is past the GPU libraries' limit of 2^31; use more shards or "
        "shorter signals",
        value);
  }
  return static_cast<int>(value);
}

/// Owns a handle, which `Destroy` frees.
template <class T, auto Destroy>
class Owned {
 public:
  Owned() = default;

  /// Calls create(&handle), which throws if it fails.
  template <class Create>
  explicit Owned(Create create) {
    create(&handle_);
    held_ = true;
  }

  Owned(Owned&& other) noexcept
      : handle_(other.handle_), held_(std::exchange(other.held_, false)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(held_, other.held_);
    return *this;
  }
  ~Owned() {
    if (held_) Destroy(handle_);
  }

  T get() const { return handle_; }
  explicit operator bool() const { return held_; }

 private:
  T handle_{};
  bool held_ = false;
};

using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Queue = Owned<cudaStream_t, cudaStreamDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

Event make_event();
/// A stream that does not order with the legacy one.
Queue make_queue();
PinnedMemory allocate_pinned(Index bytes);

/// Whether a query of a stream or an event says that its work has ended.
inline bool has_ended(cudaError_t status, std::string_view call) {
  if (status != cudaErrorNotReady) check(status, call);
  return status == cudaSuccess;
}

/// `done` may throw, which a blocking wait could not. The job's watchdog sets the time limit.
template <class Done>
void poll(Done done) {
  while (!done()) std::this_thread::yield();
}

}  // namespace tutti::gpu
