// An ordered queue of work on one device. Calls may return before the work is done. One thread
// uses a stream at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "device/kernel.h"
#include "device/problems.h"

namespace tutti {

struct Footprint;
struct HostWork;

/// A kernel with its type erased.
struct KernelCall {
  const char* name;
  const void* kernel;
  std::size_t size;
  Form form;
  /// In a GPU's block.
  int threads;
  Extent extent;
  void (*on_host)(const void* kernel, const Extent& extent, const HostWork& work);
  Footprint (*footprint)(const void* kernel, const Extent& extent);
  void (*copy_members)(const void* kernel, void* to);
};

struct Upload {
  void* to;
  const void* from;
  Index bytes;
};

class Stream {
 public:
  virtual ~Stream() = default;

  /// These two wait until the stream is idle and the bytes have arrived.
  virtual void write(void* device, const void* host, Index bytes) = 0;
  virtual void read(void* host, const void* device, Index bytes) = 0;
  /// Queues copies from the host without waiting for the stream. The sources are free on return.
  virtual void feed(std::span<const Upload> uploads) = 0;
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  virtual void zero(void* device, Index bytes) = 0;

  virtual void launch(const KernelCall& call) = 0;
  virtual void gemm(const Gemm& product) = 0;
  /// `a`, `b` and `result` are in the order that Product gives. Unless a back end has something
  /// better, this is made of calls to gemm.
  virtual void convolve(const ConvolutionPass& pass, const float* a, const float* b, float* result);
  virtual void fft(const Fft& shape, const float* samples, Complex* bins) = 0;
  /// Destroys `bins`. The imaginary parts of the DC and Nyquist bins must be zero.
  virtual void inverse_fft(const Fft& shape, Complex* bins, float* samples) = 0;
  /// Only for a device without `gpu_kernels`.
  virtual void compare_stfts(const StftComparison& work);

  /// Later work on this stream starts only after all that `other` holds now.
  virtual void wait_for(Stream& /*other*/) {}

  /// Runs `work`, which must queue the very same calls whenever `key` is the same. A back end may
  /// record it once and replay the recording. Other streams may take part, if they first wait for
  /// this one and it then waits for them.
  virtual void replay(std::uintptr_t /*key*/, const std::function<void()>& work) { work(); }

  /// Says that few shapes will come twice, so that making a plan for each would not pay. A back
  /// end may then round in another way.
  virtual void expect_varying_shapes() {}
  /// Says that a call which comes again must neither allocate nor lock. It too may change the
  /// rounding.
  virtual void expect_real_time() {}

  /// Labels the work between the two calls, for a profiler.
  virtual void begin_label(const char* /*name*/) {}
  virtual void end_label() {}

  /// The start and end of a tensor's life in planned memory, for devices that check accesses. At
  /// least kGuardBytes behind the tensor are unused meanwhile.
  virtual void claim(void* /*tensor*/, Index /*bytes*/) {}
  virtual void release(void* /*tensor*/, Index /*bytes*/) {}
  static constexpr Index kGuardBytes = 64;

  /// Uninitialised device memory, valid until the next convolution or FFT. It is allocated only
  /// when a call asks for more than any before. A stream that runs nothing needs none.
  virtual void* workspace(Index /*bytes*/) { return nullptr; }
  /// How much of a convolution's input to unfold at once.
  virtual Index unfolding_bytes() const { return Index{64} << 20; }

 protected:
  /// The workspace that Stream::convolve itself asks for.
  Index fallback_workspace_bytes(const Convolution& shape) const;
};

/// Keeps a stream's label open for a scope.
class Label {
 public:
  Label(Stream& stream, const char* name) : stream_(stream) { stream_.begin_label(name); }
  ~Label() { stream_.end_label(); }
  Label(const Label&) = delete;
  Label& operator=(const Label&) = delete;

 private:
  Stream& stream_;
};

}  // namespace tutti
