#include "engine/cost/ledger.h"

#include <algorithm>

#include "engine/step/feeder.h"

namespace tutti::engine {
namespace {

class LedgerLink final : public Communicator {
 public:
  LedgerLink(int size, LedgerRecorder& recorder) : size_(size), recorder_(recorder) {}

  int rank() const override { return 0; }
  int size() const override { return size_; }
  void thread_barrier() override {}
  void abandon() noexcept override {}
  void all_reduce(std::span<std::int64_t> values, Stream& /*stream*/) override {
    if (size_ > 1) recorder_.record_copy(static_cast<Index>(values.size_bytes()));
  }

 private:
  int size_;
  LedgerRecorder& recorder_;
};

/// The last operation of a stretch to write into the all-gather buffer.
const char* waiting_operation(const Plan& plan, const Stretch& stretch) {
  const auto is_gathered = [&](int block) {
    return plan.blocks[block].home == Block::Home::Gathered;
  };
  for (Index i = stretch.steps.end() - 1;; --i) {
    const Step& step = plan.steps.at(i);
    const auto writes = [&](int block) {
      return block >= 0 && is_gathered(block) && plan.blocks[block].first_step == i;
    };
    if (std::ranges::any_of(step.blocks, writes)) return name_of(*plan.graph, step);
  }
}

}  // namespace

Ledger ledger_of(const Task& task, const TrainOptions& options, int replicas) {
  LedgerRecorder recorder;
  const Placement placement{make_ledger_device(recorder),
                            std::make_unique<LedgerLink>(replicas, recorder)};
  const Batching batching(options, task.epoch_size());
  const ShardPlans plans(task, options, batching, placement.device->traits());
  const RunControls controls;
  const RunContext run{task, options, batching, plans, controls};
  const std::vector<std::string> names(replicas);
  Replica replica(run, placement, names);

  const Batch batch = batching.batch(1);
  const LoadedStep loaded = Feeder(run, replica.shards().own(), {1, 1}, 1).next();
  if (loaded.failure) std::rethrow_exception(loaded.failure);
  replica.feed(batch, loaded.inputs);
  replica.queue_step(batch, loaded.inputs, true, [] { return Requests{}; });
  replica.update(batch, std::vector<PhaseUpdate>(batch.phases));

  Ledger ledger = recorder.ledger();
  const Plan& plan = plans.any(batch.phases).plan;
  for (const Stretch& stretch : plan.stretches) {
    if (stretch.gathered.count == 0) continue;
    ledger[waiting_operation(plan, stretch)].sync_points += batch.micro_batches;
  }
  return ledger;
}

}  // namespace tutti::engine
