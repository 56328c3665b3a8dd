// Trains in the test's own process, and keeps all that the run reports.
#pragma once

#include "engine/trainer.h"
#include "recipe/recipe.h"
#include "support/parts.h"
#include "support/samples.h"

namespace tutti::test {

struct Record final : Observer {
  void step_refused(Index step, const std::string& reason) override;
  void log(const LogRow& row) override { rows.push_back(row); }
  void save(Snapshot snapshot, Index step, std::span<const float> weights) override;
  void checkpoint(const Checkpoint& checkpoint) override { saved = checkpoint; }

  /// One metric, from each row that has it.
  std::vector<double> series(const std::string& name) const;

  std::vector<LogRow> rows;
  std::vector<std::string> refusals;
  Samples last;
  Samples best;
  Index best_step = 0;
  Checkpoint saved;
};

/// Weights, metrics and refusals are the same, bit for bit.
testing::AssertionResult same_bits(const Record& a, const Record& b);

/// Lets a test spoil the inputs of a shard, or throw in their place.
using Tamper = std::function<void(Index epoch, std::span<const Index> examples, Samples& noisy)>;

Record train(const Path& recipe, const std::vector<std::string>& set,
             std::vector<Placement> placements, const Tamper& tamper = {});

/// Pauses after the first step, and goes on elsewhere.
Record train_with_a_pause(const Path& recipe, const std::vector<std::string>& set,
                          std::vector<Placement> before, std::vector<Placement> after);

/// A tiny Demucs on pairs in `folder`. An epoch is a batch of 7 and one of 2, over five shards, and
/// there are two validation files: uneven shards, empty shards and idle replicas.
Path write_ragged_recipe(const ScratchFolder& folder);
/// That, and beside it adversarial.toml, which adds tiny discriminators from the second step on.
Path write_adversarial_recipe(const ScratchFolder& folder);

}  // namespace tutti::test
