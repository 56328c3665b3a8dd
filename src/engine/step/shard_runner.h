// The shards that one replica runs, each with its own memory and stream, and their sync points.
#pragma once

#include <set>

#include "engine/distributed/collectives.h"
#include "engine/step/shard_plans.h"

namespace tutti::engine {

/// A replica's shards of one micro-batch, in order. Null stands for an empty one.
using MicroInputs = std::vector<ShardInputs>;

class Profile;

class ShardRunner {
 public:
  /// `sink.shard_faults` has a place for every shard of the batch. Shards add what they tally to
  /// `counts`, on the device. `profile` may be null.
  ShardRunner(const ShardPlans& plans, Range own, Device& device, Collectives& collectives,
              float* weights, const GradientSink& sink, std::int64_t* counts, Profile* profile);

  Range own() const { return {shards_.front().number, std::ssize(shards_)}; }
  float gradient_limit() const { return sink_.limit; }

  /// Runs every plan once, without collectives.
  void warm_up();

  void feed(const Batch& batch, Index micro, const MicroInputs& inputs);
  /// Queues what was fed. The first shard of the batch copies its terms to `terms`, on the device.
  /// `finished` is called with each part of the gradient that is ready before the end, once the
  /// collectives' second stream has been made to wait for it.
  void run(const Batch& batch, Index micro, const MicroInputs& inputs, void* terms,
           const std::function<void(Range)>& finished);

  /// Takes the step's batch statistics into the running ones.
  void update_statistics(Index micro_batches, int phases);

  // These two explain a refused step. Each gives the first step of a plan that is at fault.

  /// Feeds and runs a micro-batch again, with all other replicas. There is one result for each
  /// shard.
  std::vector<std::optional<Index>> replay(const Batch& batch, Index micro,
                                           const MicroInputs& inputs);
  enum class Statistics { OfTheReplay, OfItsOwn };
  /// Runs any shard of the batch here, without collectives.
  std::optional<Index> probe(const Batch& batch, Index micro, Index shard,
                             const ShardInputs& inputs, Statistics statistics);

 private:
  struct Shard {
    Index number;
    Buffer arena;
    /// Null for a replica's only shard, which runs on the stream of the sums.
    std::unique_ptr<Stream> own_stream;
  };

  Stream& stream_of(const Shard& shard) const {
    return shard.own_stream ? *shard.own_stream : collectives_.stream();
  }
  /// A replica without others has no sums to keep outside a recording, so it records whole
  /// micro-batches. Otherwise each shard records each stretch.
  bool is_alone() const { return collectives_.size() == 1; }
  void run_stretch(const Execution& execution, const Stretch& stretch) const;

  Execution execution(const ShardPlan& plan, Index number, const Buffer& arena,
                      Stream& stream) const;
  Execution execution(const Batch& batch, Index micro, const Shard& shard) const;
  /// Calls `advance(place in shards_, stretch)` for each shard that has inputs, stretch by stretch.
  void run_together(const Batch& batch, const MicroInputs& inputs,
                    const std::function<void(std::size_t, std::size_t)>& advance,
                    const std::function<void(Range)>& finished);
  void add_counts(const Execution& run) const;
  void fork();
  void join(Stream& waiter);

  const ShardPlans& plans_;
  Device& device_;
  Collectives& collectives_;
  float* weights_;
  GradientSink sink_;
  std::int64_t* counts_;
  Profile* profile_;
  Buffer gathered_;
  /// A copy of each micro-batch's all-gather buffer, if the graph has running statistics.
  Buffer gathered_copies_;
  std::vector<Shard> shards_;
  /// The plans of each kind of micro-batch so far, by its place in the step.
  std::set<std::pair<Index, std::vector<const ShardPlan*>>> recorded_;
  /// Its own, since a shape that is new to a shard's stream could undo that one's recordings.
  std::unique_ptr<Stream> probe_stream_;
};

}  // namespace tutti::engine
