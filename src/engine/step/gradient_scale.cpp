#include "engine/step/gradient_scale.h"

#include <algorithm>
#include <cmath>

#include "graph/fixed_point.h"

namespace tutti::engine {

Index fitting_gradient_shift(const TrainOptions& options, double norm) {
  // For a shard's own gradient, and for the next step's.
  constexpr double kHeadroom = 16;
  double tolerance = INFINITY;
  for (const Phase& phase : options.phases) {
    tolerance = std::min(tolerance, phase.optimizer.rule->tolerance(phase.optimizer.lr));
  }
  const double limit = fixed_point::limit(options.shards * options.accumulate);
  if (tolerance >= fixed_point::kUnit) return 0;
  // Further bits cost nothing now, and these put the rounding under a float's own.
  const Index useful = 11 - std::ilogb(tolerance / fixed_point::kUnit);
  const Index room = norm > 0 ? std::ilogb(limit / (kHeadroom * norm)) : useful;
  return std::max<Index>(std::min(useful, room), 0);
}

}  // namespace tutti::engine
