// All the replicas of one command: threads of this process, or under a launcher, one in each of
// several processes. Whatever fails or hangs in one of them ends them all, with its name.
#pragma once

#include <memory>
#include <span>

#include "device/communicator.h"
#include "engine/guards/watchdog.h"

namespace tutti::engine {

/// `body` puts what it allocates on the device into `state`. That is freed only after a failure has
/// been announced, since freeing could wait for a collective that is never to end.
using ReplicaBody = std::function<void(const Placement& placement, std::shared_ptr<void>& state)>;

class Job;
/// Gives the replicas for work on so many independent items.
using OpenReplicas = std::function<std::vector<Placement>(Job& job, Index items)>;

class Job {
 public:
  explicit Job(double timeout_seconds) : watchdog_(timeout_seconds) {}

  /// Runs a command's `work`, after joining the other processes if there is a `join`. A failure is
  /// then printed here and ends them all; in a lone process it is thrown on.
  void perform(const std::function<Processes&()>& join, const std::function<void()>& work);

  /// Null in a lone process.
  Processes* processes() const { return processes_; }
  /// Whether this is the process that writes and speaks.
  bool leads() const { return processes_ == nullptr || processes_->rank() == 0; }

  /// Every process gets the leader's text, or the texts of all by rank.
  std::string share(std::string text);
  std::vector<std::string> all_gather(const std::string& text);

  void on_failure(std::function<void(const Failure&)> record) {
    watchdog_.on_failure(std::move(record));
  }

  /// Runs each replica that is here on a thread, and throws what the first to fail threw. If the
  /// others have not stopped `grace_seconds` later, they are stuck, and this ends the process.
  void run(std::span<const Placement> placements, const ReplicaBody& body,
           double grace_seconds = 10);

  /// By rank, such as "replica 1 (cuda:1 on node7)", once `run` has begun.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::string broadcast(std::string text, int from);
  void name_replicas(std::span<const Placement> placements);

  Watchdog watchdog_;
  Processes* processes_ = nullptr;
  std::vector<std::string> names_;
};

}  // namespace tutti::engine
