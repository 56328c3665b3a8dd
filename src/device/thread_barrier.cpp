#include "device/thread_barrier.h"

#include "device/communicator.h"

namespace tutti {

void ThreadBarrier::arrive_and_wait(int rank, Index count) {
  std::unique_lock lock(mutex_);
  throw_if_lost();
  if (arrived_ == 0) {
    first_rank_ = rank;
    first_count_ = count;
  } else if (count != first_count_) {
    throw TrainingFault(
        "replicas disagree on the next collective: replica {} sums {} values, replica {} sums {}",
        first_rank_, first_count_, rank, count);
  }
  if (++arrived_ == size_) {
    arrived_ = 0;
    ++rounds_;
    changed_.notify_all();
    return;
  }
  const Index meeting = rounds_;
  changed_.wait(lock, [&] { return rounds_ != meeting || lost_; });
  if (rounds_ == meeting) throw_if_lost();
}

void ThreadBarrier::abandon(int rank) noexcept {
  const std::lock_guard lock(mutex_);
  if (!lost_) lost_ = rank;
  changed_.notify_all();
}

void ThreadBarrier::check() {
  const std::lock_guard lock(mutex_);
  throw_if_lost();
}

void ThreadBarrier::throw_if_lost() const {
  if (lost_) throw ReplicaLost("replica {} has failed", *lost_);
}

}  // namespace tutti
