// A run's scores and what they came from, for comparing it with others.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/metrics.h"

namespace tutti::report {

/// Stands among the settings in place of the data's paths.
constexpr const char* kFingerprintKey = "data_fingerprint";

struct RunScores {
  std::string folder;
  /// TOML values by dotted key.
  std::map<std::string, std::string> settings;
  /// With those of the unprocessed input, as far as they are known.
  Metrics metrics;
  /// A fingerprint of what was scored.
  std::string data;
  /// The commands of external scorers, by name.
  std::map<std::string, std::string> external;
};

/// From the saved evaluations of `split`; if that is empty, from the best validation in each log.
/// `data` chooses among several of one split.
/// Throws an InputError with the commands that would make all that are missing or stale.
std::vector<RunScores> read_run_scores(const std::vector<std::string>& folders,
                                       const std::string& split, const std::string& data);

}  // namespace tutti::report
