#include "engine/distributed/share_out.h"

#include <algorithm>

namespace tutti::engine {
namespace {

struct CalledOff : std::exception {};

}  // namespace

void Share::for_each(const std::function<void(Index item)>& work) const {
  for (Index item = replica_; item < items_; item = next_++) {
    go_on();
    work(item);
  }
}

void Share::go_on() const {
  if (failed_) throw CalledOff();
}

void share_out(Index items, std::span<const Placement> placements, Job& job,
               const std::function<void(const Share&)>& work) {
  // After a failure the others end their piece, which for a large model can take minutes.
  constexpr double kGraceSeconds = 3600;
  placements = placements.first(std::min(items, std::ssize(placements)));
  std::atomic<Index> next = std::ssize(placements);
  std::atomic<bool> failed = false;
  const auto body = [&](const Placement& placement, std::shared_ptr<void>& /*state*/) {
    now_doing("working through the files");
    try {
      work(Share(&placement - placements.data(), *placement.device, next, failed, items));
    } catch (const CalledOff&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  };
  job.run(placements, body, kGraceSeconds);
}

}  // namespace tutti::engine
