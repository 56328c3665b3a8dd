#include "report/text/metric_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/terminal.h"
#include "metrics/audio_scores.h"

namespace tutti::report {
namespace {

std::string with_unit(std::string_view name, std::optional<double> value) {
  const bool decibels =
      std::ranges::any_of(metrics::kAudioScores, [&](const metrics::AudioScore& score) {
        return score.in_decibels &&
               (name == score.name || name == score.name + std::string("_gain"));
      });
  return value ? fmt::format("{:.6g}{}", *value, decibels ? " dB" : "") : "undefined";
}

}  // namespace

void print_metrics(const Metrics& metrics) {
  for (const auto& [name, value] : metrics) {
    if (name.starts_with(metrics::kInputPrefix)) continue;
    std::string text = with_unit(name, value);
    const auto input = std::ranges::find(metrics, metrics::kInputPrefix + name, &Metric::name);
    if (input != metrics.end()) {
      text = fmt::format("{:<14} input {}", text, with_unit(name, input->value));
    }
    fmt::print("{:<20} {}\n", printable(name), text);
  }
}

}  // namespace tutti::report
