// All that the engine knows of what it trains. Every method is called from several threads at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/metrics.h"
#include "graph/evaluator.h"

namespace tutti::engine {

/// One shard's values for the inputs of its graph.
using ShardInputs = std::shared_ptr<const std::vector<std::vector<float>>>;

/// What is left of a measurement for the host to do. It gives the item's doubles.
using Score = std::function<std::vector<double>()>;
/// The device's part of one. Long work calls `go_on` between its pieces, which may throw.
using Measurement = std::function<Score(Evaluator& evaluator, const std::function<void()>& go_on)>;

struct ValidationMemory {
  Index device_bytes = 0;
  /// Of an item that is being loaded or scored.
  Index item_bytes = 0;
};

/// Its items, such as files, are loaded, run and scored by different threads.
class Validation {
 public:
  virtual ~Validation() = default;
  virtual Index size() const = 0;
  /// Where an item's doubles lie among those of all.
  virtual Range slots(Index item) const = 0;
  Index total_slots() const { return slots(size() - 1).end(); }
  /// `planner` is only for making plans.
  virtual Measurement load(Index item, const Evaluator& planner) const = 0;
  /// For work that is cheaper on many items at once. Each replica calls it once it has measured
  /// `items`, and it may change their doubles among `scores`.
  virtual void complete(std::span<const Index> /*items*/, std::span<double> /*scores*/,
                        int /*threads*/, const std::function<void()>& /*go_on*/) const {}
  /// From the doubles of all items, in order. One of the metrics is `loss`.
  virtual Metrics summarise(std::span<const double> scores) const = 0;
  /// For the largest item.
  virtual ValidationMemory memory(const DeviceTraits& /*traits*/) const { return {}; }
};

class Task {
 public:
  virtual ~Task() = default;

  /// Of all phases.
  virtual std::vector<float> initial_weights() const = 0;

  /// Builds a shard of `examples`, minimising `scale` times the loss. Returns the loss's terms.
  /// The graph says how many of the phases take part.
  virtual Value build(Graph& graph, Index examples, double scale) const = 0;
  /// Names those terms. One of the metrics is `loss`.
  virtual Metrics describe(std::span<const double> terms, int phases) const = 0;
  /// Makes metrics of what the graph has tallied, summed over some steps.
  virtual Metrics describe_counts(std::span<const Index> /*counts*/) const { return {}; }

  /// The number of examples in an epoch.
  virtual Index epoch_size() const = 0;
  /// Steps and epochs count from 1.
  virtual ShardInputs load(Index step, Index epoch, std::span<const Index> examples) const = 0;

  /// The files that an example comes from, for messages.
  virtual std::string origin(Index /*epoch*/, Index example) const {
    return "example " + std::to_string(example);
  }

  /// Null without validation data.
  virtual const Validation* validation() const { return nullptr; }

  /// Holds the cache of decoded files to `bytes`, and says what it will come to in so many
  /// examples.
  virtual Index limit_cache(Index /*bytes*/, Index /*examples*/) const { return 0; }

  /// The recipe keys that make one example smaller, for when memory runs out.
  virtual std::string size_keys() const = 0;
};

}  // namespace tutti::engine
