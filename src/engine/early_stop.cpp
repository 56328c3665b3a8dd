#include "engine/early_stop.h"

#include <fmt/format.h>

#include "core/terminal.h"

namespace tutti {

EarlyStop::EarlyStop(const Table& table) : min_delta_(table.number("min_delta", 0, kNotNegative)) {
  if (table.has("patience")) patience_ = table.integer("patience", kRequired, {1, kMaxSteps});
  if (table.has("target")) target_ = table.number("target", kRequired, {});
  after_ = table.holds_text("after") ? read_interval(table, "after", kRequired)
                                     : Interval{table.integer("after", 0, {0, kMaxSteps}), true};
  table.finish();
  if (!patience_ && !target_) table.missing("patience", R"( or "target")");
}

std::string EarlyStop::judge(Patience& patience, std::optional<double> score,
                             const Monitor& monitor, Index step, const RunLength& length) const {
  patience.note(score, min_delta_);
  if (step < earliest(length)) return "";
  if (score && target_ && *score >= monitor.score(*target_)) {
    return fmt::format("valid.{} has reached the target of {}", monitor.metric, *target_);
  }
  if (patience_ && patience.waited >= *patience_) {
    return fmt::format("valid.{} has not improved in {}", monitor.metric,
                       counted(patience.waited, "validation"));
  }
  return "";
}

}  // namespace tutti
