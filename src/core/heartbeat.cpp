#include "core/heartbeat.h"

#include <exception>
#include <utility>

namespace tutti {
namespace {

// Bound to the thread, so that files, operations and loaders need not know whose work they do.
// In a plugin, any other model of storage would allocate on a thread's first use.
[[gnu::tls_model("initial-exec")]] thread_local Heartbeat* bound = nullptr;

}  // namespace

Beating::Beating(Heartbeat* heartbeat) : outer_(std::exchange(bound, heartbeat)) {}

Beating::~Beating() { bound = outer_; }

Heartbeat* Beating::current() { return bound; }

void beat() {
  // Only a change matters, so threads may lose each other's beats. A locked addition would stall
  // every small product.
  constexpr auto kRelaxed = std::memory_order_relaxed;
  if (bound != nullptr) bound->beats.store(bound->beats.load(kRelaxed) + 1, kRelaxed);
}

void now_doing(const char* activity) {
  if (bound != nullptr) bound->activity = activity;
  beat();
}

void now_at_step(Index step) {
  if (bound != nullptr) bound->step = step;
}

Waiting::Waiting(const char* collective) {
  if (bound != nullptr) bound->collective = collective;
  beat();
}

Waiting::~Waiting() {
  if (bound != nullptr && std::uncaught_exceptions() == 0) bound->collective = "";
  beat();
}

}  // namespace tutti
