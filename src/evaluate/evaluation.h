// The result of `evaluate`.
#pragma once

#include <array>
#include <map>

#include "evaluate/scoring.h"

namespace tutti::evaluate {

/// The keys of the file that no metric may have.
constexpr auto kEvaluationKeys =
    std::to_array<const char*>({"split", "examples", "origin", "input", "per_file", "path"});

/// What the scores belong to.
struct EvaluationOrigin {
  /// Fingerprints of the model file and of what was scored.
  std::string model;
  std::string data;
  /// The paths that the recipe gives for it.
  std::vector<std::string> sources;
  /// The keys of the model and the loss, which --set may have changed.
  std::map<std::string, std::string> settings;
  /// The commands, by name.
  std::map<std::string, std::string> external;
};

struct Evaluation {
  std::string split;
  EvaluationOrigin origin;
  Metrics means;
  ScoreDetails details;

  /// More metrics for each example, and their means.
  void add(const std::vector<Metrics>& examples);
  std::string text() const;
};

/// Of the images, and their labels or masks.
std::string fingerprint_of(const ScoreDetails& images);
std::string fingerprint_of(const Path& model);

}  // namespace tutti::evaluate
