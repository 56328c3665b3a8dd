#include "core/leftover.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

namespace tutti {
namespace {

struct Leftovers {
  std::mutex mutex;
  std::list<Path> paths;
  sem_t signalled;
  std::atomic<int> signal;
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

void sweep() {
  Leftovers& all = leftovers();
  while (::sem_wait(&all.signalled) != 0) {
  }
  const std::lock_guard lock(all.mutex);
  std::error_code ignored;
  for (const Path& path : all.paths) remove_all(path, ignored);
  std::signal(all.signal, SIG_DFL);
  std::raise(all.signal);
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

Leftover::Leftover(const Path& path, const std::function<void()>& create) {
  Leftovers& all = leftovers();
  const std::lock_guard lock(all.mutex);
  if (create) create();
  entry_ = all.paths.insert(all.paths.end(), path);
}

Leftover::~Leftover() {
  Leftovers& all = leftovers();
  const std::lock_guard lock(all.mutex);
  all.paths.erase(entry_);
}

}  // namespace tutti
