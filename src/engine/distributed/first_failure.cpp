#include "engine/distributed/first_failure.h"

#include "core/terminal.h"

namespace tutti::engine {

void FirstFailure::failed(Failure failure) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = std::move(failure);
  changed_.notify_all();
}

void FirstFailure::ended() {
  const std::lock_guard lock(mutex_);
  --running_;
  changed_.notify_all();
}

std::optional<Failure> FirstFailure::wait(double grace_seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == 0 || failure_; });
  if (changed_.wait_for(lock, std::chrono::duration<double>(grace_seconds),
                        [&] { return running_ == 0; })) {
    return std::nullopt;
  }
  return Failure{kTrainingFault, fmt::format("{}\n{} did not stop", failure_.value().message,
                                             counted(running_, "replica"))};
}

void FirstFailure::rethrow() const {
  if (!failure_) return;
  if (failure_->status == kBadInput) throw InputError("{}", failure_->message);
  if (failure_->diverged) throw Divergence("{}", failure_->message);
  if (failure_->status == kTrainingFault) throw TrainingFault("{}", failure_->message);
  throw Error("{}", failure_->message);
}

}  // namespace tutti::engine
