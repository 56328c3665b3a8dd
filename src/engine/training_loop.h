// One replica's way through a run. Every decision comes from summed values, so all replicas take
// the same branches.
#pragma once

#include "core/duration.h"
#include "engine/observer.h"
#include "engine/step/feeder.h"

namespace tutti::engine {

class TrainingLoop {
 public:
  /// `observer` is null on all replicas but the first.
  TrainingLoop(const RunContext& run, const Placement& placement,
               const std::vector<std::string>& names, Observer* observer);

  /// Lets go of `initial_weights` once it has them.
  Outcome train(std::shared_ptr<const std::vector<float>> initial_weights);

 private:
  bool is_over() const;
  bool is_due(const recipe::Interval& interval) const;
  /// Returns whether the run is to pause.
  bool take_steps();
  void queue_step(const Batch& batch, const LoadedStep& loaded, Index shift);
  /// Runs the step again if its gradient was summed at the wrong scale, and returns whether it did.
  bool rescale(const Batch& batch, const LoadedStep& loaded, StepResult& result);
  bool after_step(const Requests& requests);
  void accept(const StepResult& result);
  void refuse(const StepInputs& inputs, const StepResult& result);
  [[noreturn]] void give_up(const std::exception_ptr& failure);

  /// Validates and logs, if due. An interrupted validation leaves the step open.
  void close_step(const std::function<bool()>& interrupted);
  Metrics take_training_means();
  /// Steers the run by a validation, and returns whether the model is the best so far.
  bool weigh(const Metrics& validated);
  double lr(int phase) const;
  /// How many take part in the step that was taken last.
  int phases() const { return run_.batching.batch(state_.step).phases; }

  /// Only the first replica gets any.
  std::vector<float> sound_weights();
  void save_models(std::span<const float> weights, bool best);
  void save_checkpoint(bool provisional = false);

  RunContext run_;
  Observer* observer_;
  Replica replica_;
  RunState state_;
  std::vector<float> best_;
  Index saved_step_ = 0;
  Stopwatch since_saved_;
};

}  // namespace tutti::engine
