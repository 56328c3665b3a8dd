// A barrier for the replica threads of one process, which a failure breaks.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "core/index.h"

namespace tutti {

class ThreadBarrier {
 public:
  explicit ThreadBarrier(int size) : size_(size) {}

  int size() const { return size_; }

  /// Waits for all replicas, which are about to sum `count` values. Throws a TrainingFault if they
  /// disagree on that, and ReplicaLost if one has failed. A replica that throws must then abandon.
  void arrive_and_wait(int rank, Index count);

  void abandon(int rank) noexcept;

  /// Throws ReplicaLost if a replica has failed.
  void check();

 private:
  void throw_if_lost() const;

  const int size_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  Index rounds_ = 0;
  int first_rank_ = 0;
  Index first_count_ = 0;
  std::optional<int> lost_;
};

}  // namespace tutti
