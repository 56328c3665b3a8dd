// A replica's signs of life, by which a watchdog tells slow work from a hang.
#pragma once

#include <atomic>
#include <string>

#include "core/index.h"

namespace tutti {

struct Pulse {
  Index beats = 0;
  /// 0 before the first.
  Index step = 0;
  /// Such as "loading data".
  std::string activity;
  /// Such as "the sum of the gradient"; empty unless the replica waits in one.
  std::string collective;
};

/// All texts must be literals, since another thread reads them at any time.
struct Heartbeat {
  std::atomic<Index> beats = 0;
  std::atomic<Index> step = 0;
  std::atomic<const char*> activity = "starting";
  std::atomic<const char*> collective = "";

  Pulse pulse() const { return {beats, step, activity.load(), collective.load()}; }
};

/// For a scope, sends this thread's signs of life to `heartbeat`. Outside one they go nowhere.
class Beating {
 public:
  explicit Beating(Heartbeat* heartbeat);
  ~Beating();
  Beating(const Beating&) = delete;
  Beating& operator=(const Beating&) = delete;

  /// For handing on to another thread. May be null.
  static Heartbeat* current();

 private:
  Heartbeat* outer_;
};

/// Work that may take long calls this after each piece.
void beat();
void now_doing(const char* activity);
void now_at_step(Index step);

/// Marks a scope as a wait for other replicas. An exception leaves the mark, for the message.
class Waiting {
 public:
  explicit Waiting(const char* collective);
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
};

}  // namespace tutti
