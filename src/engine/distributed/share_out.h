// Lets the replicas of a job work through a list of items that do not depend on one another.
#pragma once

#include <atomic>

#include "engine/distributed/job.h"

namespace tutti::engine {

/// One replica's view of the list.
class Share {
 public:
  Share(Index replica, Device& device, std::atomic<Index>& next, const std::atomic<bool>& failed,
        Index items)
      : replica_(replica), device_(device), next_(next), failed_(failed), items_(items) {}

  Index replica() const { return replica_; }
  Device& device() const { return device_; }

  /// With each item that falls to this replica, of which there is at least one.
  void for_each(const std::function<void(Index item)>& work) const;
  /// Long work calls this between pieces. It throws once another replica has failed.
  void go_on() const;

 private:
  Index replica_;
  Device& device_;
  std::atomic<Index>& next_;
  const std::atomic<bool>& failed_;
  Index items_;
};

/// Runs `work` on the thread of each replica that is needed.
void share_out(Index items, std::span<const Placement> placements, Job& job,
               const std::function<void(const Share&)>& work);

}  // namespace tutti::engine
