#include "engine/guards/forensics.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/floats.h"
#include "engine/distributed/job.h"
#include "graph/inspection.h"

namespace tutti::engine {
namespace {

constexpr const char* kFindings = "the exchange of findings about a refused step";
constexpr std::int64_t kSound = std::numeric_limits<std::int64_t>::max();

bool is_finite(const ShardInputs& inputs) {
  return !inputs || std::ranges::all_of(*inputs, [](const auto& x) { return all_finite(x); });
}

class Diagnosis {
 public:
  Diagnosis(const RunContext& run, Replica& replica, const RunState& state)
      : run_(run), replica_(replica), state_(state), batch_(run.batching.batch(state.step)) {}

  std::string hold(const StepInputs& inputs, const StepResult& result) {
    replica_.compare_with_others();
    if (!find_first_fault(inputs)) {
      shard_ = result.faulty_shard;
      blame_device(
          fmt::format("{}, but on a second run with the same inputs all is well", result.refusal));
    }
    examples_ = run_.batching.examples(batch_.epoch, batch_.shard(micro_, shard_));
    if (fault_ < 0) {
      const Index bad = narrow_down([&](auto some) { return !is_finite(load(some)); });
      return fmt::format("the input of {} is not finite. This is a bad example: {}", place(),
                         run_.task.origin(batch_.epoch, bad));
    }
    seek_second_opinions();
    return fmt::format("{}, in {}. {}. The shard holds {}", fault_text(), place(), verdict(),
                       origins());
  }

 private:
  /// The earliest in any shard, since sync points spread it to the others. -1 is the input.
  bool find_first_fault(const StepInputs& inputs) {
    for (micro_ = 0; micro_ < batch_.micro_batches; ++micro_) {
      const MicroInputs& own = inputs[micro_];
      const auto found = replica_.shards().replay(batch_, micro_, own);
      Words faults(batch_.shards);
      for (std::size_t i = 0; i < own.size(); ++i) {
        faults[replica_.shards().own().first + i] =
            is_finite(own[i]) ? found[i].value_or(kSound) : -1;
      }
      faults = replica_.collectives().all_reduce(std::move(faults), kFindings);
      shard_ = std::ranges::min_element(faults) - faults.begin();
      fault_ = faults[shard_];
      if (fault_ != kSound) return true;
    }
    return false;
  }

  /// Every replica runs the shard. On sound devices, all fail at the same operation.
  void seek_second_opinions() {
    const auto own = replica_.shards().probe(batch_, micro_, shard_, load(examples_),
                                             ShardRunner::Statistics::OfTheReplay);
    const Words found = replica_.collectives().all_gather({own.value_or(kSound)}, kFindings);
    const auto other = std::ranges::find_if(found, [&](auto fault) { return fault != fault_; });
    if (other == found.end()) return;
    blame_device(fmt::format("{}, but not when {} runs it again", fault_text(),
                             replica_.collectives().names()[other - found.begin()]));
  }

  [[noreturn]] void blame_device(const std::string& evidence) const {
    throw SharedFault(
        "step {}: a device gives different answers for the same shard. In {}, {}. The weights are "
        "unchanged; run `tutti doctor`, and resume without the faulty device",
        state_.step, place(), evidence);
  }

  std::string verdict() {
    const auto fails = [&](std::span<const Index> some) {
      return replica_.shards()
          .probe(batch_, micro_, shard_, load(some), ShardRunner::Statistics::OfItsOwn)
          .has_value();
    };
    const Index suspect = narrow_down(fails);
    // Examples from all over the data show whether the weights still work on any.
    const Index size = run_.task.epoch_size();
    const Index witnesses = std::min<Index>(3, size - 1);
    Index failing = 0;
    for (Index i = 1; i <= witnesses; ++i) {
      failing += fails({{(suspect + i * size / (witnesses + 1)) % size}}) ? 1 : 0;
    }
    if (2 * failing < witnesses && fails({&suspect, 1})) {
      return "This is a bad example, since others pass with the same weights: " +
             run_.task.origin(batch_.epoch, suspect);
    }
    if (state_.step == state_.refused) {
      return "No one example is to blame, and no step has been accepted yet: check the scale of "
             "the data and the weights of the losses";
    }
    float largest = 0;
    for (const float weight : replica_.weights()) {
      largest = std::isnan(weight) ? weight : std::max(largest, std::abs(weight));
    }
    return fmt::format(
        "Training has diverged: no one example is to blame, and the largest weight is {:.3g}; "
        "lower "
        "optimizer.lr, or set optimizer.clip_norm",
        largest);
  }

  /// Halves the shard's examples until one is left.
  template <class Fails>
  Index narrow_down(Fails fails) const {
    std::span<const Index> suspects = examples_;
    while (suspects.size() > 1) {
      const auto half = suspects.first(suspects.size() / 2);
      suspects = fails(half) ? half : suspects.subspan(half.size());
    }
    return suspects.front();
  }

  /// Repeats them to fill the shard.
  ShardInputs load(std::span<const Index> some) const {
    std::vector<Index> filled(examples_.size());
    for (std::size_t i = 0; i < filled.size(); ++i) filled[i] = some[i % some.size()];
    return run_.task.load(state_.step, batch_.epoch, filled);
  }

  std::string fault_text() const {
    return describe_fault(run_.plans.find(batch_, micro_, shard_)->plan, fault_,
                          replica_.shards().gradient_limit());
  }

  std::string place() const {
    const Collectives& all = replica_.collectives();
    int owner = 0;
    while (Replica::shards_of(run_.options, owner, all.size()).end() <= shard_) ++owner;
    return fmt::format("shard {} on {}", shard_, all.names()[owner]);
  }

  std::string origins() const {
    constexpr std::size_t kShown = 4;
    std::vector<std::string> names;
    for (const Index example : std::span(examples_).first(std::min(kShown, examples_.size()))) {
      names.push_back(run_.task.origin(batch_.epoch, example));
    }
    if (examples_.size() > kShown)
      names.push_back(fmt::format("{} more", examples_.size() - kShown));
    return fmt::format("{}", fmt::join(names, "; "));
  }

  const RunContext& run_;
  Replica& replica_;
  const RunState& state_;
  Batch batch_;
  Index micro_ = 0;
  Index shard_ = 0;
  Index fault_ = kSound;
  std::vector<Index> examples_;
};

}  // namespace

std::string explain_refusal(const RunContext& run, Replica& replica, const RunState& state,
                            const StepInputs& inputs, const StepResult& result) {
  now_doing("replaying a refused step");
  replica.discard();
  std::string account = Diagnosis(run, replica, state).hold(inputs, result);
  replica.discard();
  return account;
}

}  // namespace tutti::engine
