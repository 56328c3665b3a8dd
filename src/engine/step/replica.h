// One device or thread, with its hold on the model and the shards that it runs. All replicas make
// the same calls in the same order, and each gets the same results.
#pragma once

#include "engine/run.h"
#include "engine/step/model_state.h"
#include "engine/step/shard_runner.h"

namespace tutti::engine {

/// A replica's inputs for one step, by micro-batch.
using StepInputs = std::vector<MicroInputs>;

/// What one replica can ask of all. It rides through the step's sum, so they hear it together.
struct Requests {
  bool pause = false;
  bool checkpoint = false;
  /// The step's data could not be loaded.
  bool give_up = false;
};

struct StepResult {
  /// Unweighted, over the global batch, before the update.
  std::vector<double> terms;
  /// What the graph tallies, over the global batch.
  Words counts;
  /// Of each phase that took part.
  std::vector<double> gradient_norms;
  /// Why the step must be refused; empty if it can be accepted.
  std::string refusal;
  /// The first shard whose gradient was at fault, or 0.
  Index faulty_shard = 0;
  Requests requests;
};

class Replica {
 public:
  /// Allocates all that training needs. Call it on the replica's own thread.
  Replica(const RunContext& run, const Placement& placement, const std::vector<std::string>& names);

  static Range shards_of(const TrainOptions& options, int rank, int replicas) {
    return Range{0, options.shards}.piece(rank, replicas);
  }

  Collectives& collectives() { return collectives_; }
  Evaluator& evaluator() { return evaluator_; }
  ShardRunner& shards() { return shards_; }

  /// Warms up, takes the weights and connects to the others. A fresh run has nothing else.
  void start(std::span<const float> weights, std::span<const float> optimizer_state = {},
             std::span<const float> average = {});

  // A step is feed, queue_step and judge, and then update or discard. The next step may be fed
  // before this one is judged, so that its copy overlaps the work.
  void feed(const Batch& batch, const StepInputs& inputs) { shards_.feed(batch, 0, inputs.at(0)); }
  /// For the steps from now on, in bits. Call it only between steps.
  void shift_gradient(Index shift);
  /// `requests` is asked as late as can be.
  void queue_step(const Batch& batch, const StepInputs& inputs, bool checksums,
                  const std::function<Requests()>& requests);
  /// The one place where the host waits.
  StepResult judge(const Batch& batch);
  /// One for each of the batch's phases.
  void update(const Batch& batch, std::vector<PhaseUpdate> updates);
  void discard();

  struct Measured {
    /// Empty if any replica was interrupted, or failed in a way that lets the run be saved.
    std::optional<std::vector<double>> scores;
    bool failed = false;
    /// On the replica that met it.
    std::exception_ptr failure;
  };
  /// The replicas share out the examples. Each has `threads` to load and score them.
  Measured validate(const Validation& validation, int threads,
                    const std::function<bool()>& interrupted);

  /// Throws a SharedFault that names replica and tensor, unless all hold the same state. A shared
  /// model has nothing to be compared with.
  void compare_with_others();

  std::vector<float> weights() { return download(model_.memory().weights); }
  /// Empty unless the recipe asks for one.
  std::vector<float> average() { return download(model_.memory().average); }
  std::vector<float> optimizer_state() { return download(model_.memory().optimizer); }

 private:
  /// Places from `header_` on. What decides a step rides in front of the gradient, through the same
  /// sum. A shared gradient needs no sum, and lies elsewhere.
  struct Layout {
    Layout(const TrainOptions& options, const ShardPlans& plans);
    /// Checksums. Only the second is summed.
    Range received;
    Range sent;
    Range parameter_faults;
    Range shard_faults;
    /// Doubles, for each micro-batch, from its first shard.
    Range terms;
    Range counts;
    /// One for each member of Requests.
    Range requests;
    /// Each replica adds 1, so that a link that delivers only zeros fails the check too.
    Index roll_call;
    /// A double for each phase, written after the sum.
    Range squared_norms;
    Range gradient;
  };

  Stream& stream() { return collectives_.stream(); }
  std::span<std::int64_t> sums(Range range) const;
  std::vector<float> download(const Buffer& buffer);
  void queue_norms(int phases);
  void update_statistics(Index micro_batches, int phases);
  void record(const char* work);
  void read_faults(const Words& header, StepResult& result) const;

  const TrainOptions& options_;
  const ShardPlans& plans_;
  Layout layout_;
  Profile* profile_;
  Collectives collectives_;
  ModelState model_;
  /// Empty unless the model is shared.
  Buffer own_header_;
  std::int64_t* header_;
  /// Two to the shift, here and on the device.
  float gain_ = 0;
  Buffer gain_on_device_;
  ShardRunner shards_;
  Evaluator evaluator_;
};

}  // namespace tutti::engine
