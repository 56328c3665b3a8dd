// Keeps the first failure among the replica threads, which is the cause of all later ones.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "core/error.h"
#include "core/index.h"

namespace tutti::engine {

class FirstFailure {
 public:
  explicit FirstFailure(Index threads) : running_(threads) {}

  /// Call it before the other replicas are told.
  void failed(Failure failure);
  void ended();

  /// Waits until all have ended. Gives the failure if some have not, `grace_seconds` after it.
  std::optional<Failure> wait(double grace_seconds);
  /// Throws the failure, if there was one, as an error of the same kind.
  void rethrow() const;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Index running_;
  std::optional<Failure> failure_;
};

}  // namespace tutti::engine
