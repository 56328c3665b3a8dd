#include "engine/early_stop.h"

#include <fmt/format.h>

#include "core/terminal.h"

namespace tutti::engine {

EarlyStop::EarlyStop(const recipe::Table& table)
    : min_delta_(table.number("min_delta", 0, recipe::kNotNegative)) {
  if (table.has("patience"))
    patience_ = table.integer("patience", recipe::kRequired, {1, recipe::kMaxSteps});
  if (table.has("target")) target_ = table.number("target", recipe::kRequired, {});
  after_ = table.holds_text("after")
               ? recipe::read_interval(table, "after", recipe::kRequired)
               : recipe::Interval{table.integer("after", 0, {0, recipe::kMaxSteps}), true};
  table.finish();
  if (!patience_ && !target_) table.missing("patience", R"( or "target")");
}

std::string EarlyStop::judge(optim::Patience& patience, std::optional<double> score,
                             const Monitor& monitor, Index step,
                             const optim::RunLength& length) const {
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

}  // namespace tutti::engine
