#include "cpu/thread_all_reduce.h"

#include <algorithm>

#include "device/thread_barrier.h"

namespace tutti::cpu {
namespace {

struct Exchange {
  explicit Exchange(int size) : barrier(size), values(size) {}

  ThreadBarrier barrier;
  std::vector<std::int64_t*> values;
};

class SharedMemorySum final : public Communicator {
 public:
  SharedMemorySum(std::shared_ptr<Exchange> exchange, int rank)
      : exchange_(std::move(exchange)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return exchange_->barrier.size(); }
  bool shares_memory() const override { return true; }
  void thread_barrier() override { exchange_->barrier.arrive_and_wait(rank_, 0); }
  void abandon() noexcept override { exchange_->barrier.abandon(rank_); }

  // Each replica sums one piece of everyone's values and hands the result to all.
  void all_reduce(std::span<std::int64_t> values, Stream& /*stream*/) override {
    if (size() == 1) return;
    const Index count = std::ssize(values);
    exchange_->values[rank_] = values.data();
    exchange_->barrier.arrive_and_wait(rank_, count);
    const Range piece = Range{0, count}.piece(rank_, size());
    constexpr Index kBlock = 1024;  // stays in the first-level cache
    for (Index first = piece.first; first < piece.end(); first += kBlock) {
      const Index block = std::min(kBlock, piece.end() - first);
      std::int64_t* own = values.data() + first;
      for (const std::int64_t* other : exchange_->values) {
        if (other == values.data()) continue;
        for (Index i = 0; i < block; ++i) add_exactly(own + i, other[first + i]);
      }
      for (std::int64_t* other : exchange_->values) {
        if (other != values.data()) std::copy_n(own, block, other + first);
      }
    }
    exchange_->barrier.arrive_and_wait(rank_, count);
  }

 private:
  std::shared_ptr<Exchange> exchange_;
  int rank_;
};

}  // namespace

std::vector<std::unique_ptr<Communicator>> shared_memory_communicators(int size) {
  const auto exchange = std::make_shared<Exchange>(size);
  std::vector<std::unique_ptr<Communicator>> communicators(size);
  for (int rank = 0; rank < size; ++rank) {
    communicators[rank] = std::make_unique<SharedMemorySum>(exchange, rank);
  }
  return communicators;
}

std::vector<Placement> place_on_host(const std::shared_ptr<Device>& device, int count) {
  std::vector<Placement> placements;
  for (auto& communicator : shared_memory_communicators(count)) {
    placements.push_back({device, std::move(communicator)});
  }
  return placements;
}

}  // namespace tutti::cpu
