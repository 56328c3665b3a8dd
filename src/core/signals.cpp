#include "core/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <string_view>

#include "core/error.h"
#include "core/index.h"

namespace tutti {
namespace {

/// In milliseconds; 0 before the first signal.
std::atomic<Index> signalled_at = 0;

void say(std::string_view text) {
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, text.data(), text.size());
}

void leave(int /*signal*/) {
  say("stopped before training began; nothing is lost\n");
  ::_exit(kPaused);
}

void note(int signal) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  const Index milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000 + 1;
  Index first = 0;
  if (signalled_at.compare_exchange_strong(first, milliseconds)) {
    if (signal == SIGINT) say("\nsaving after this step; Ctrl-C again stops without saving\n");
  } else if (signal == SIGINT && milliseconds - first > 1000) {
    // Not sooner: `timeout` and shells pass one interrupt on twice.
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
}

void handle_with(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) std::signal(signal, handler);
  if (std::signal(SIGHUP, handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // A closed pipe or a limit on file size then fails the write, instead of killing.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

}  // namespace

void exit_on_signals() { handle_with(leave); }

void defer_signals() { handle_with(note); }

bool pause_signalled() { return signalled_at != 0; }

}  // namespace tutti
