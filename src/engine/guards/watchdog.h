// A thread that ends the job when no replica shows signs of life. It ends the process itself, since
// whatever hangs cannot be unwound. Between processes, the first watches all, and all watch it.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/duration.h"
#include "core/error.h"
#include "device/processes.h"
#include "engine/guards/stall.h"

namespace tutti::engine {

class Watchdog {
 public:
  explicit Watchdog(double timeout_seconds);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// Watches these replicas from now on, by rank. With `processes`, only one of them is here. Those
  /// that are `starting` up, which libraries do without a sign of life, get a minute at least.
  void watch(const std::vector<std::string>& names, Processes* processes, bool starting = false);
  /// Of a replica that is here. It lives as long as the watchdog.
  Heartbeat& heartbeat(int rank);

  /// `record` is called at most once, on any thread, with the reason why the job fails.
  void on_failure(std::function<void(const Failure&)> record);
  void record(const Failure& failure);

  /// Has the failure recorded and printed, once for the whole job, and ends all its processes.
  [[noreturn]] void end(const Failure& failure);

 private:
  void patrol();
  std::optional<Failure> look(double elapsed);
  std::optional<Failure> exchange_pulses();
  void note(int rank, Pulse pulse);
  [[noreturn]] void die(const Failure& failure);

  const double timeout_;
  std::recursive_mutex mutex_;
  std::condition_variable_any woken_;
  bool stopping_ = false;
  Processes* processes_ = nullptr;
  std::deque<Heartbeat> heartbeats_;
  std::vector<ReplicaStatus> replicas_;
  /// In seconds: since each was last heard, and since any got further.
  std::vector<double> unheard_;
  double stalled_ = 0;
  bool starting_ = false;
  bool warned_ = false;
  std::function<void(const Failure&)> record_;
  std::thread thread_;
};

}  // namespace tutti::engine
