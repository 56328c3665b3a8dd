#include "engine/distributed/job.h"

#include "core/files.h"
#include "core/terminal.h"
#include "engine/distributed/first_failure.h"

namespace tutti::engine {

void Job::perform(const std::function<Processes&()>& join, const std::function<void()>& work) {
  const Beating beating(&watchdog_.heartbeat(0));
  const std::string self = "the process on " + host_name();
  try {
    watchdog_.watch({self}, nullptr, true);
    if (join) {
      now_doing("waiting for the other processes to start");
      processes_ = &join();
      if (!leads()) mute_notices();
      name_replicas({});
      now_doing("starting");
    }
    work();
    if (processes_ == nullptr) return watchdog_.watch({}, nullptr);
    all_gather("");
    now_doing("leaving MPI");
    watchdog_.watch({self}, nullptr, true);
    processes_->finish();
    watchdog_.watch({}, nullptr);
  } catch (const std::exception& error) {
    Failure failure = failure_of(error);
    if (processes_ == nullptr) {
      watchdog_.watch({}, nullptr);
      watchdog_.record(failure);
      throw;
    }
    if (!leads())
      failure.message.insert(0,
                             fmt::format("replica {} (on {}): ", processes_->rank(), host_name()));
    watchdog_.end(failure);
  }
}

std::string Job::share(std::string text) {
  return processes_ == nullptr ? std::move(text) : broadcast(std::move(text), 0);
}

std::vector<std::string> Job::all_gather(const std::string& text) {
  if (processes_ == nullptr) return {text};
  std::vector<std::string> texts(processes_->size());
  for (int from = 0; from < processes_->size(); ++from) texts[from] = broadcast(text, from);
  return texts;
}

std::string Job::broadcast(std::string text, int from) {
  constexpr std::size_t kPiece = std::size_t{1} << 23U;
  const Waiting waiting("an exchange between the processes");
  std::size_t size = text.size();
  processes_->broadcast({reinterpret_cast<char*>(&size), sizeof(size)}, from);
  text.resize(size);
  for (std::size_t first = 0; first < size; first += kPiece) {
    processes_->broadcast({&text[first], std::min(kPiece, size - first)}, from);
    beat();
  }
  return text;
}

void Job::name_replicas(std::span<const Placement> placements) {
  names_.clear();
  if (processes_ != nullptr) {
    const std::string device = placements.empty() ? "" : placements.front().device->name() + " ";
    names_ =
        all_gather(fmt::format("replica {} ({}on {})", processes_->rank(), device, host_name()));
  } else {
    for (const Placement& placement : placements) {
      names_.push_back(fmt::format("replica {} ({})", names_.size(), placement.device->name()));
    }
  }
  watchdog_.watch(names_, processes_, placements.empty());
}

void Job::run(std::span<const Placement> placements, const ReplicaBody& body,
              double grace_seconds) {
  name_replicas(placements);
  FirstFailure outcome(std::ssize(placements));
  const auto run_one = [&](const Placement& placement) {
    const int rank = placement.communicator->rank();
    Heartbeat& heartbeat = watchdog_.heartbeat(rank);
    const Beating beating(&heartbeat);
    std::shared_ptr<void> state;
    try {
      placement.device->enter();
      body(placement, state);
    } catch (const std::exception& error) {
      Failure failure = failure_of(error);
      if (names_.size() > 1 && dynamic_cast<const SharedFault*>(&error) == nullptr) {
        failure.message +=
            fmt::format("\n{} met this {}", names_[rank], whereabouts(heartbeat.pulse()));
      }
      // Before the link is broken, or another process could report that instead of the cause.
      if (processes_ != nullptr) watchdog_.end(failure);
      outcome.failed(std::move(failure));
      placement.communicator->abandon();
    }
    now_doing("freeing its memory");
    state.reset();
    outcome.ended();
  };
  std::vector<std::jthread> threads;
  threads.reserve(placements.size());
  for (const Placement& placement : placements) threads.emplace_back(run_one, std::cref(placement));
  if (const auto stuck = outcome.wait(grace_seconds)) watchdog_.end(*stuck);
  if (processes_ == nullptr) watchdog_.watch({}, nullptr);
  outcome.rethrow();
}

}  // namespace tutti::engine
