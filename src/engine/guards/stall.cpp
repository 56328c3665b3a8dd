#include "engine/guards/stall.h"

#include <fmt/format.h>

#include <algorithm>

#include "device/communicator.h"

namespace tutti::engine {

std::string whereabouts(const Pulse& pulse) {
  return (pulse.step > 0 ? fmt::format("at step {}, ", pulse.step) : "") +
         (pulse.collective.empty() ? "while " + pulse.activity : "in " + pulse.collective);
}

std::string describe_stall(std::span<const ReplicaStatus> replicas, double seconds) {
  const auto works = [](const ReplicaStatus& replica) { return replica.pulse.collective.empty(); };
  auto culprit = std::ranges::find_if(replicas, &ReplicaStatus::lost);
  if (culprit == replicas.end()) culprit = std::ranges::find_if(replicas, works);
  if (culprit == replicas.end()) {
    return fmt::format(
        "no replica has got further for {} s (train.timeout_seconds): {} waits {}, and no other is "
        "at work, so a device or a link hangs. {}",
        seconds, replicas.front().name, whereabouts(replicas.front().pulse), kLinkAdvice);
  }
  std::string text =
      culprit->lost
          ? fmt::format(
                "{} is dead, frozen or cut off: it has not answered for {} s, last heard {}",
                culprit->name, seconds, whereabouts(culprit->pulse))
          : fmt::format("{} has got no further for {} s (train.timeout_seconds), {}", culprit->name,
                        seconds, whereabouts(culprit->pulse));
  const auto waiter = std::ranges::find_if(
      replicas, [&](const ReplicaStatus& replica) { return !replica.lost && !works(replica); });
  if (waiter == replicas.end()) return text;
  return fmt::format("{}; {} waits for it {}", text, waiter->name, whereabouts(waiter->pulse));
}

}  // namespace tutti::engine
