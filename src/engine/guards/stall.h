// Puts into words where replicas are, and which is to blame when none gets further.
#pragma once

#include <span>
#include <string>

#include "core/heartbeat.h"

namespace tutti::engine {

struct ReplicaStatus {
  /// "replica 1 (cuda:1)".
  std::string name;
  Pulse pulse;
  /// Its whole process has stopped answering.
  bool lost = false;
};

/// "at step 12, while loading data", or "at step 12, in the sum of the gradient".
std::string whereabouts(const Pulse& pulse);

std::string describe_stall(std::span<const ReplicaStatus> replicas, double seconds);

}  // namespace tutti::engine
