// How the runs of a comparison differ.
#pragma once

#include "report/compare/run_scores.h"

namespace tutti::report {

/// Empty where it is not set.
std::string setting_of(const RunScores& run, const std::string& key);

/// Sorted. A key that merely comes and goes with its table's type is left out.
std::vector<std::string> differing_keys(const std::vector<RunScores>& runs);

/// Refuses runs of different tasks. Warns of other losses, data or external scorers.
void check_comparable(const std::vector<RunScores>& runs);

}  // namespace tutti::report
