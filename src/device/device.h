// A CPU or a GPU: its memory and its streams.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "device/stream.h"

namespace tutti {

/// Libraries choose their code by alignment, so every tensor starts on this many bytes.
constexpr Index kAlignment = 256;

/// Uninitialised memory on a device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(void* data, Index bytes, std::function<void(void*)> release)
      : data_(data, std::move(release)), bytes_(bytes) {}

  template <class T>
  T* as() const {
    return static_cast<T*>(data_.get());
  }
  Index bytes() const { return bytes_; }

 private:
  std::unique_ptr<void, std::function<void(void*)>> data_;
  Index bytes_ = 0;
};

struct DeviceTraits {
  /// How much data an operation should take through all its stages at once; 0 for no limit.
  Index tile_bytes = 0;
  /// The first runs of a shape allocate and plan, which must not overlap a collective.
  int warm_up_runs = 0;
  /// Gradient buckets of about this size are summed while the backward pass goes on; 0 for one sum
  /// at the end.
  Index bucket_bytes = 0;
  /// Whether operations take the forms that suit a GPU: few launches, each with much to do at once.
  bool gpu_kernels = false;

  /// How many of that many frames make a tile.
  Index tile_frames(Index fft_size, Index frames) const {
    if (tile_bytes == 0) return frames;
    const Index fitting = ceil_div(tile_bytes, bytes_of<float>(fft_size));
    return std::max<Index>(std::min(round_up(fitting, Fft::kRowsAtOnce), frames), 1);
  }
};

/// The first run of a stretch plans and allocates, and the second records its graph.
constexpr DeviceTraits kGpuTraits{
    .warm_up_runs = 2, .bucket_bytes = Index{32} << 20, .gpu_kernels = true};

class Device {
 public:
  virtual ~Device() = default;

  /// "cpu" or "cuda:1".
  virtual std::string name() const = 0;
  /// The kind of hardware. Equal bits are promised between devices of one model.
  virtual std::string model() const = 0;
  virtual DeviceTraits traits() const = 0;

  /// Each thread calls this before it uses the device.
  virtual void enter() = 0;
  /// Throws OutOfMemory.
  virtual Buffer allocate(Index bytes) = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
  /// What a stream allocates for itself to do this work.
  virtual Index workspace_bytes(const Workload& work) = 0;
  /// Where the device has several algorithms, this tries them and settles which all its streams
  /// will use for this work. Returns a line for each such choice.
  virtual std::string choose_algorithms(const Workload& /*work*/) { return ""; }
  /// Copies into another device's memory, by the way that sums would take, and waits for the end.
  virtual void copy_to(Device& peer, void* to, const void* from, Index bytes) = 0;
  /// All the memory that the device has.
  virtual Index capacity() const = 0;
  /// Whether that is the host's own.
  virtual bool is_host() const { return false; }
  /// The most memory that the process has held here.
  virtual Index peak_bytes() const = 0;
};

}  // namespace tutti
