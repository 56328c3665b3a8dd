#include "run/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/terminal.h"

namespace tutti::run {

std::string progress_line(const Pace& pace, std::optional<double> loss, int columns) {
  const double each =
      pace.seconds / static_cast<double>(std::max<Index>(1, pace.step - pace.first_step));
  const std::string text = fmt::format(
      "step {}/{}  loss {}  {}  {} left", pace.step, pace.steps,
      loss ? fmt::format("{:#.4g}", *loss) : "none",
      each < 1 ? fmt::format("{:.1f} steps/s", 1 / each) : fmt::format("{:.1f} s/step", each),
      duration_text(each * static_cast<double>(pace.steps - pace.step)));
  return behind_bar(text, static_cast<double>(pace.step) / static_cast<double>(pace.steps),
                    columns - 62);
}

void Progress::step_done(Index step, double loss) {
  smoothed_loss_ = 0.9 * smoothed_loss_.value_or(loss) + 0.1 * loss;
  if (seconds() - drawn_at_ < 0.1 || !stderr_is_terminal()) return;
  drawn_at_ = seconds();
  draw_over(
      progress_line({step, steps_, drawn_at_, first_step_}, smoothed_loss_, terminal_columns()));
}

void Progress::log(const engine::LogRow& row) {
  if (!stderr_is_terminal()) {
    notice(progress_line({row.step, steps_, seconds(), first_step_},
                         value_of(row.metrics, "train.loss"), 0));
  }
  if (!row.validated) return;
  std::string text = fmt::format("step {}, epoch {}:", row.step, row.epoch);
  for (const auto& [name, value] : row.metrics) {
    // The parts of a loss are left to metrics.jsonl.
    if (value && name.starts_with("valid.") && std::ranges::count(name, '.') == 1) {
      text += fmt::format("  {} {:#.4g}", name, *value);
    }
  }
  notice(text);
}

}  // namespace tutti::run
