#include "engine/guards/watchdog.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "core/signals.h"
#include "core/terminal.h"

namespace tutti::engine {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kTick = 0.1;
/// A process that is alive is heard well within this.
constexpr double kSilence = 0.8;

// A message starts with an exit status, which is kDone for a pulse.
std::string encode(const Pulse& pulse) {
  return fmt::format("0 {} {} {}\n{}", pulse.beats, pulse.step, pulse.activity, pulse.collective);
}

std::string encode(const Failure& failure) {
  return fmt::format("{} {:d} {}", static_cast<int>(failure.status), failure.diverged,
                     failure.message);
}

}  // namespace

Watchdog::Watchdog(double timeout_seconds)
    : timeout_(timeout_seconds), thread_(&Watchdog::patrol, this) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  woken_.notify_all();
  thread_.join();
}

void Watchdog::watch(const std::vector<std::string>& names, Processes* processes, bool starting) {
  const std::lock_guard lock(mutex_);
  starting_ = starting;
  processes_ = processes;
  replicas_.clear();
  for (const std::string& name : names) replicas_.push_back({name, Heartbeat().pulse()});
  unheard_.assign(names.size(), 0);
  stalled_ = 0;
}

Heartbeat& Watchdog::heartbeat(int rank) {
  const std::lock_guard lock(mutex_);
  const int place = processes_ != nullptr ? 0 : rank;
  while (std::ssize(heartbeats_) <= place) heartbeats_.emplace_back();
  return heartbeats_[place];
}

void Watchdog::on_failure(std::function<void(const Failure&)> record) {
  const std::lock_guard lock(mutex_);
  record_ = std::move(record);
}

void Watchdog::record(const Failure& failure) {
  const std::lock_guard lock(mutex_);
  if (record_) std::exchange(record_, {})(failure);
}

void Watchdog::patrol() {
  std::unique_lock lock(mutex_);
  for (Stopwatch watch; !woken_.wait_for(lock, Seconds(kTick), [&] { return stopping_; });) {
    // A long gap means that this process was suspended, which is nobody's fault.
    const double elapsed = std::min(std::exchange(watch, {}).seconds(), 5 * kTick);
    if (const auto failure = look(elapsed)) die(*failure);
  }
}

std::optional<Failure> Watchdog::look(double elapsed) {
  if (replicas_.empty()) return std::nullopt;
  stalled_ += elapsed;
  const int own = processes_ != nullptr ? processes_->rank() : 0;
  if (processes_ == nullptr) {
    for (int rank = 0; rank < std::ssize(replicas_); ++rank) note(rank, heartbeat(rank).pulse());
  } else {
    for (double& seconds : unheard_) seconds += elapsed;
    note(own, heartbeat(own).pulse());
    if (auto failure = exchange_pulses()) return failure;
  }
  const std::size_t watched = own == 0 ? replicas_.size() : 1;
  for (std::size_t i = 0; i < watched; ++i) replicas_[i].lost = unheard_[i] > kSilence;
  const bool any_lost = std::ranges::any_of(replicas_, &ReplicaStatus::lost);

  // When a process dies, a launcher signals the rest, and kills them long before the deadline.
  if (own == 0 && any_lost && pause_signalled() && !std::exchange(warned_, true)) {
    warn(describe_stall(replicas_, kSilence));
  }
  const double limit = starting_ && !any_lost ? std::max(timeout_, 60.0) : timeout_;
  // Should the first process be lost, the second reports it, and the rest only if that one fails
  // to.
  if ((own == 0 ? stalled_ : unheard_[0]) < limit + (own > 1 ? 3 : 0)) return std::nullopt;
  const std::string text = own == 0 ? describe_stall(replicas_, limit)
                                    : describe_stall({{replicas_[0], replicas_[own]}}, limit);
  return Failure{kTrainingFault, text};
}

std::optional<Failure> Watchdog::exchange_pulses() {
  const int own = processes_->rank();
  for (int to = 0; to < (own == 0 ? processes_->size() : 1); ++to) {
    if (to != own) processes_->post(to, encode(replicas_[own].pulse));
  }
  while (const auto message = processes_->receive()) {
    std::istringstream text(message->text);
    int status = kDone;
    text >> status >> std::ws;
    if (status != kDone) {
      bool diverged = false;
      text >> diverged >> std::ws;
      return Failure{static_cast<ExitStatus>(status), message->text.substr(text.tellg()), diverged};
    }
    Pulse pulse;
    std::getline(text >> pulse.beats >> pulse.step >> std::ws, pulse.activity);
    std::getline(text, pulse.collective);
    note(message->from, std::move(pulse));
  }
  return std::nullopt;
}

void Watchdog::note(int rank, Pulse pulse) {
  if (pulse.beats != replicas_[rank].pulse.beats) stalled_ = 0;
  replicas_[rank].pulse = std::move(pulse);
  unheard_[rank] = 0;
}

void Watchdog::end(const Failure& failure) {
  std::unique_lock lock(mutex_);
  if (processes_ != nullptr && processes_->rank() != 0) {
    // The first process has the run folder, and has often met the same failure by itself.
    woken_.wait_for(lock, Seconds(1), [] { return false; });
    processes_->post(0, encode(failure));
    woken_.wait_for(lock, Seconds(5), [] { return false; });
  }
  die(failure);
}

void Watchdog::die(const Failure& failure) {
  ::alarm(20);  // the disk or MPI may be what hangs
  print_error(failure.message);
  record(failure);
  if (processes_ != nullptr) processes_->abort(failure.status);
  std::_Exit(failure.status);
}

}  // namespace tutti::engine
