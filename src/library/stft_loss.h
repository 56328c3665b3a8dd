// tutti's multi-resolution STFT loss, for other programs. It needs C++17 and no other header.
// library.md, among tutti's docs, says more.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

/// What a cudaStream_t points to.
struct CUstream_st;

namespace tutti {

/// Of contiguous floats, [examples][channels][samples].
struct SignalShape {
  std::int64_t examples = 1;
  std::int64_t channels = 1;
  std::int64_t samples = 0;
};

/// One thread may use an object at a time; separate objects share nothing. Bad arguments throw
/// std::invalid_argument, a lack of memory std::bad_alloc, and all else std::runtime_error.
class __attribute__((visibility("default"))) StftLoss {
 public:
  /// `keys` is TOML: the keys of a recipe's [loss.stft], and `sample_rate` if they speak of
  /// frequencies. `device` is "cpu" or "cuda:N", and all signals must lie in its memory.
  explicit StftLoss(std::string_view keys = "", std::string_view device = "cpu");
  ~StftLoss();
  /// What was moved from can only be assigned to or destroyed.
  StftLoss(StftLoss&& other) noexcept;
  StftLoss& operator=(StftLoss&& other) noexcept;

  /// Gives the weighted loss. On a GPU, the work starts after all that `stream` holds, which by
  /// default is the legacy stream. It has ended on return, and no pointer is kept.
  double forward(const float* estimate, const float* reference, SignalShape shape,
                 CUstream_st* stream = nullptr);

  /// The same, and overwrites `gradient` with d loss / d estimate.
  double forward_backward(const float* estimate, const float* reference, SignalShape shape,
                          float* gradient, CUstream_st* stream = nullptr);

  /// Writes the weighted loss to `value`, in the device's memory, and the gradient unless that is
  /// null. On a GPU it does not wait: the work takes its place in the order of `stream`.
  void enqueue(const float* estimate, const float* reference, SignalShape shape, float* value,
               float* gradient, CUstream_st* stream = nullptr);

  /// How many threads share the examples on the CPU; 1 at first. No bit depends on it.
  void set_threads(int threads);

  /// An unweighted term of the last call, such as "convergence" or "log_magnitude". It waits.
  double term(std::string_view name) const;

 private:
  class __attribute__((visibility("hidden"))) Work;
  std::unique_ptr<Work> work_;
};

}  // namespace tutti
