// A run's weights and log, step by step, small enough to keep and compare.
#pragma once

#include <map>

#include "engine/observer.h"
#include "graph/parameters.h"

namespace tutti::run {

class Trace : public engine::Observer {
 public:
  explicit Trace(const ParameterLayout& layout) : layout_(layout) {}

  void trace(Index step, std::span<const float> weights) override;
  void step_accepted(Index step, double loss) override;
  void step_refused(Index step, const std::string& reason) override;
  void log(const engine::LogRow& row) override;

  Index steps() const { return std::ssize(steps_); }
  /// Of the weights after the last step.
  std::string hash() const;

  struct Difference {
    Index step;
    /// A tensor, or a key of the log.
    std::string name;
  };
  std::optional<Difference> first_difference(const Trace& other) const;

 private:
  using Hashes = std::vector<std::pair<std::string, std::uint64_t>>;
  struct Step {
    Hashes tensors;
    Hashes values;
  };

  const ParameterLayout& layout_;
  std::map<Index, Step> steps_;
};

}  // namespace tutti::run
