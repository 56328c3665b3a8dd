// Curves over the steps of a run, as SVG.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/index.h"

namespace tutti::report {

struct CurvePoint {
  double step;
  double value;
};

/// One metric. Steps ascend, values are finite, and one of the curves has some.
struct Chart {
  std::string name;
  std::vector<CurvePoint> train;
  std::vector<CurvePoint> valid;
  /// The score of the unprocessed input, which is drawn as a level.
  std::optional<double> input;
};

/// A long curve is drawn as the means of runs of points, in a band from their least to their
/// greatest. A line marks `best_step`, if that is above 0.
std::string chart_html(const Chart& chart, Index last_step, Index best_step);

}  // namespace tutti::report
