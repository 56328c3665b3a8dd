// What a run tells the outside. Only the first replica calls it, and no call steers the run.
#pragma once

#include <span>
#include <string>

#include "engine/checkpoint.h"
#include "engine/task.h"

namespace tutti::engine {

struct LogRow {
  Index step;
  Index epoch;
  /// Under "train." and "valid.", and the same in every repeat of the run.
  Metrics metrics;
  bool validated = false;
};

enum class Snapshot { Last, Best };

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void step_accepted(Index /*step*/, double /*loss*/) {}
  virtual void step_refused(Index /*step*/, const std::string& /*reason*/) {}
  virtual void log(const LogRow& /*row*/) {}
  /// After the row of a validation. `evaluator` holds the model, and `scores` what was measured.
  virtual void validated(Index /*step*/, std::span<const double> /*scores*/,
                         Evaluator& /*evaluator*/, bool /*best*/) {}
  /// The weights are all finite.
  virtual void save(Snapshot /*snapshot*/, Index /*step*/, std::span<const float> /*weights*/) {}
  virtual void checkpoint(const Checkpoint& /*checkpoint*/) {}
  /// After every step, if the controls asks for it.
  virtual void trace(Index /*step*/, std::span<const float> /*weights*/) {}
};

}  // namespace tutti::engine
