// Runs a loss on signals in the device's own memory, with a plan kept for each shape.
#pragma once

#include <map>

#include "graph/execution.h"
#include "library/stft_loss.h"
#include "losses/loss_set.h"

namespace tutti {

struct LossCall {
  const float* estimate = nullptr;
  const float* reference = nullptr;
  SignalShape shape;
  /// Either may be null.
  float* total = nullptr;
  float* gradient = nullptr;
};

/// On the CPU the batch is cut into shards, as in training, which threads then share. Only the
/// shape decides the cut, so their number does not show.
class LossRunner {
 public:
  /// The first two must outlive it.
  LossRunner(Device& device, const losses::LossSet& losses, Index sample_rate);

  /// The one that a GPU does all its work on.
  Stream& stream() const { return *streams_.front(); }

  /// A GPU is waited for only by a call that needs more memory, or a new size of transform.
  void run(const LossCall& call, Index threads);
  /// Of the last run, which it waits for.
  Metrics terms() const;

 private:
  struct ShardPlan {
    Plan plan;
    Value estimate;
    Value terms;
    std::vector<const float*> constants;
  };
  /// A shard's rows and their samples, the number of shards, and whether there is a backward pass.
  using Key = std::tuple<Index, Index, Index, bool>;

  struct Shard {
    const ShardPlan* planned;
    /// In the caller's signals.
    Range values;
    ShardMemory memory;
  };

  const ShardPlan& plan_for(const Key& key);
  void cut_into_shards(const LossCall& call);
  static void run_stretch(const Shard& shard, std::size_t stretch, const LossCall& call,
                          Stream& stream);
  const double* terms_on_device() const;

  Device& device_;
  const losses::LossSet& losses_;
  Index sample_rate_;
  /// Windows and filters, which all shapes share.
  std::map<std::vector<float>, Buffer> constants_;
  std::map<Key, ShardPlan> plans_;
  std::vector<Shard> shards_;
  Buffer memory_;
  /// One for each thread. They go first, since that waits for what is queued.
  std::vector<std::unique_ptr<Stream>> streams_;
};

/// Builds the loss of signals that are [rows, samples, 1], with an example's channels in a row
/// each.
Value loss_of_rows(const losses::LossSet& losses, Value estimate, Value reference,
                   Index sample_rate);

}  // namespace tutti
