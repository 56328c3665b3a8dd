// Shows a run on stderr: as a bar on a terminal, and as plain lines anywhere else.
#pragma once

#include <optional>

#include "core/duration.h"
#include "engine/observer.h"

namespace tutti::run {

struct Pace {
  Index step;
  Index steps;
  /// Since `first_step`, after which this process took over.
  double seconds;
  Index first_step = 0;
};

/// "step 120/600  loss 0.2314  9.8 steps/s  49s left", behind a bar if `columns` leave room for
/// one.
std::string progress_line(const Pace& pace, std::optional<double> loss, int columns);

class Progress {
 public:
  Progress(Index first_step, Index steps) : first_step_(first_step), steps_(steps) {}

  double seconds() const { return watch_.seconds(); }
  void step_done(Index step, double loss);
  void log(const engine::LogRow& row);

 private:
  Index first_step_;
  Index steps_;
  Stopwatch watch_;
  double drawn_at_ = -1;
  std::optional<double> smoothed_loss_;
};

}  // namespace tutti::run
