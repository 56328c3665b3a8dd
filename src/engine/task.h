// All that the engine knows of what it trains. Every method is called from several threads at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/metrics.h"
#include "graph/evaluator.h"

namespace tutti {

/// One shard's values for the inputs of its graph.
using ShardInputs = std::shared_ptr<const std::vector<std::vector<float>>>;

/// One example of a validation, in the parts that different threads take.
struct Measurement {
  using Score = std::function<std::vector<double>()>;

  std::unique_ptr<const Graph> graph;
  std::vector<std::vector<float>> inputs;
  /// Fetches what the graph gave, and returns the work that is left for the host.
  std::function<Score(const Evaluator&)> fetch;
};

class Validation {
 public:
  virtual ~Validation() = default;

  virtual Index size() const = 0;
  /// How many doubles one example gives.
  virtual Index width() const = 0;
  virtual Measurement load(Index example) const = 0;
  /// From the doubles of all examples, in order. One of the metrics is `loss`.
  virtual Metrics summarise(std::span<const double> table) const = 0;
};

class Task {
 public:
  virtual ~Task() = default;

  virtual std::vector<float> initial_weights() const = 0;

  /// Builds a shard of `examples`, minimising `scale` times the loss. Returns the loss's terms.
  virtual Value build(Graph& graph, Index examples, double scale) const = 0;
  /// Names those terms. One of the metrics is `loss`.
  virtual Metrics describe(std::span<const double> terms) const = 0;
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

  /// The recipe keys that make one example smaller, for when memory runs out.
  virtual std::string size_keys() const = 0;
};

}  // namespace tutti
