#include "support/strict_device.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "cpu/cpu_stream.h"
#include "device/host_kernel.h"

namespace tutti::test {
namespace {

/// As a float or a double, a NaN.
constexpr int kPoison = 0xff;
/// A NaN again, but another one, so that a stray copy of poison shows too.
constexpr std::uint32_t kGuard = 0x7ffaceedU;
constexpr Index kGuardWords = Stream::kGuardBytes / 4;

std::uint32_t* guard_of(void* tensor, Index bytes) {
  return static_cast<std::uint32_t*>(tensor) + bytes / 4;
}

class StrictStream final : public CpuStream {
 public:
  void launch(const KernelCall& call) override {
    const Extent items = call.extent.items();
    std::vector<Index> order(items.count());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, generator_);
    for (const Index item : order) {
      call.on_host(call.kernel, call.extent,
                   {{item / items.columns, 1}, {item % items.columns, 1}, true});
    }
  }

  void inverse_fft(const Fft& shape, Complex* bins, float* samples) override {
    for (Index row = 0; row < shape.count; ++row) {
      const Complex* first = bins + row * shape.bin_stride();
      if (first->im != 0 || (shape.size % 2 == 0 && first[shape.size / 2].im != 0)) {
        throw Error("the DC and Nyquist bins must be real");
      }
    }
    CpuStream::inverse_fft(shape, bins, samples);
    std::memset(bins, kPoison, bytes_of<Complex>(shape.count * shape.bin_stride()));
  }

  void claim(void* tensor, Index bytes) override {
    if (reinterpret_cast<std::uintptr_t>(tensor) % kAlignment != 0) {
      throw Error("a tensor is not aligned");
    }
    std::memset(tensor, kPoison, bytes);
    std::fill_n(guard_of(tensor, bytes), kGuardWords, kGuard);
  }

  void release(void* tensor, Index bytes) override {
    const std::uint32_t* guard = guard_of(tensor, bytes);
    if (std::count(guard, guard + kGuardWords, kGuard) != kGuardWords) {
      throw Error("something wrote past the end of a tensor of {} bytes", bytes);
    }
    std::memset(tensor, kPoison, bytes);
  }

 private:
  std::minstd_rand generator_;
};

}  // namespace

Buffer StrictDevice::allocate(Index bytes) {
  Buffer buffer = CpuDevice::allocate(bytes);
  std::memset(buffer.as<void>(), kPoison, bytes);
  return buffer;
}

std::unique_ptr<Stream> StrictDevice::make_stream() { return std::make_unique<StrictStream>(); }

}  // namespace tutti::test
