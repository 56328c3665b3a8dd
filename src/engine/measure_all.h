// Runs a validation. The device's thread only feeds it and fetches; others load, plan and score.
#pragma once

#include "engine/distributed/job.h"
#include "engine/task.h"

namespace tutti::engine {

/// Scoring takes a few times as long as a GPU does. More threads would only hold more recordings.
constexpr int kMaxValidationThreads = 16;

/// The items `replica`, `replica + replicas` and so on, with about `threads` to help.
struct ValidationShare {
  Index replica = 0;
  Index replicas = 1;
  int threads = 1;
};

/// Fills the share's rows of `scores`. Returns false if it was `interrupted` first.
bool measure_share(const Validation& validation, const ValidationShare& share, Evaluator& evaluator,
                   const std::function<bool()>& interrupted, std::span<double> scores);

/// Outside training: the doubles of all items, in order. They do not depend on the replicas.
std::vector<double> measure_all(const Validation& validation, std::span<const float> weights,
                                std::span<const Placement> placements, Job& job);

}  // namespace tutti::engine
