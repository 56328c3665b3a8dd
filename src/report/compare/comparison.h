// Runs side by side: which keys differ, and the mean and spread of each metric.
#pragma once

#include "report/compare/run_scores.h"

namespace tutti::report {

struct ComparisonOptions {
  /// Runs that differ only in these keys share a row.
  std::vector<std::string> over;
  /// Empty for the usual ones.
  std::vector<std::string> metrics;
};

struct Comparison {
  struct Cell {
    std::optional<double> mean;
    /// The sample's; it needs two runs.
    std::optional<double> deviation;
  };
  struct Row {
    std::string name;
    /// Empty for the unprocessed input.
    std::vector<std::string> runs;
    /// One for each key; empty where it is not set.
    std::vector<std::string> settings;
    /// One for each metric.
    std::vector<Cell> cells;
  };

  /// Whether a row may hold several runs.
  bool pooled = false;
  std::vector<std::string> keys;
  std::vector<std::string> metrics;
  std::vector<Row> rows;
};

/// Warns of whatever makes the numbers unfit to be compared.
Comparison compare(const std::vector<RunScores>& runs, const ComparisonOptions& options);

}  // namespace tutti::report
