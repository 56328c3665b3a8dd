#include "recipe/interval.h"

#include <fmt/format.h>

#include <sstream>

#include "core/terminal.h"

namespace tutti::recipe {

Interval read_interval(const Table& table, std::string_view key, std::optional<Interval> fallback) {
  const bool written = table.has(key);
  if (!written && !fallback) table.missing(key);
  const Interval usual = fallback.value_or(Interval{});
  if (written ? !table.holds_text(key) : !usual.in_epochs) {
    return {table.integer(key, usual.count, {1, kMaxSteps})};
  }
  const std::string text = table.text(key, counted(usual.count, "epoch"));
  std::istringstream words(text);
  Index count = 0;
  std::string unit;
  words >> count >> unit >> std::ws;
  if (unit.ends_with('s')) unit.pop_back();
  if (count < 1 || count > kMaxSteps || !words.eof() || (unit != "epoch" && unit != "step")) {
    table.fail(key,
               fmt::format(R"(must be a number of steps, or like "2 epochs", not "{}")", text));
  }
  return {count, unit == "epoch"};
}

}  // namespace tutti::recipe
