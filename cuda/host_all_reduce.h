// The sum for replicas that share a GPU, which NCCL refuses: through pinned host memory.
#pragma once

#include "cuda/status.h"
#include "device/communicator.h"

namespace tutti::gpu {

class HostAllReduce final : public Communicator {
 public:
  /// `threads` sums in host memory.
  explicit HostAllReduce(std::unique_ptr<Communicator> threads) : threads_(std::move(threads)) {}

  int rank() const override { return threads_->rank(); }
  int size() const override { return threads_->size(); }
  void thread_barrier() override { threads_->thread_barrier(); }
  void abandon() noexcept override { threads_->abandon(); }

  void all_reduce(std::span<std::int64_t> values, Stream& stream) override {
    if (size() == 1) return;
    const Index bytes = bytes_of<std::int64_t>(std::ssize(values));
    if (bytes > capacity_) {
      pinned_ = allocate_pinned(bytes);
      capacity_ = bytes;
    }
    stream.read(pinned_.get(), values.data(), bytes);
    threads_->all_reduce({static_cast<std::int64_t*>(pinned_.get()), values.size()}, stream);
    stream.write(values.data(), pinned_.get(), bytes);
  }

 private:
  std::unique_ptr<Communicator> threads_;
  PinnedMemory pinned_;
  Index capacity_ = 0;
};

}  // namespace tutti::gpu
