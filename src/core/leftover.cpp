#include "core/leftover.h"

#include <semaphore.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>

#include "core/duration.h"

namespace tutti {
namespace {

struct Leftovers {
  std::mutex mutex;
  std::list<Path> paths;
  sem_t signalled;
  std::atomic<int> signal;
  /// The event of a DeferredInterrupt, while there is one.
  int deferred = -1;
};

/// Never destroyed, since the sweeper outlives main.
Leftovers& leftovers() {
  static auto* const all = new Leftovers();
  return *all;
}

// A handler may do little more than this.
void wake_sweeper(int signal) {
  leftovers().signal = signal;
  ::sem_post(&leftovers().signalled);
}

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void sweep() {
  Leftovers& all = leftovers();
  for (std::optional<Stopwatch> since_first;;) {
    if (::sem_wait(&all.signalled) != 0) continue;
    const std::lock_guard lock(all.mutex);
    if (all.deferred >= 0 && !since_first) since_first.emplace();
    // `timeout` and shells pass one interrupt on twice, and a hang-up is no one's wish.
    if (all.deferred >= 0 && (since_first->seconds() < 1 || all.signal != SIGINT)) {
      ::eventfd_write(all.deferred, 1);
      continue;
    }
    std::error_code ignored;
    for (const Path& path : all.paths) remove_all(path, ignored);
    end_by(all.signal);
  }
}

}  // namespace

void remove_leftovers_on_signals() {
  ::sem_init(&leftovers().signalled, 0, 0);
  std::thread(sweep).detach();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, wake_sweeper);
  if (std::signal(SIGHUP, wake_sweeper) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // Not SIG_IGN, which external scorers would inherit.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
}

DeferredInterrupt::DeferredInterrupt() : event_(::eventfd(0, EFD_CLOEXEC), "an event") {
  const std::lock_guard lock(leftovers().mutex);
  leftovers().deferred = event_.number();
}

DeferredInterrupt::~DeferredInterrupt() {
  const std::lock_guard lock(leftovers().mutex);
  leftovers().deferred = -1;
}

void end_if_interrupted() {
  if (leftovers().signal == 0) return;
  std::fflush(stdout);
  end_by(leftovers().signal);
}

Leftover::Leftover(const std::function<Path()>& create) {
  Leftovers& all = leftovers();
  const std::lock_guard lock(all.mutex);
  entry_ = all.paths.insert(all.paths.end(), create());
}

Leftover::~Leftover() {
  Leftovers& all = leftovers();
  const std::lock_guard lock(all.mutex);
  all.paths.erase(entry_);
}

}  // namespace tutti
