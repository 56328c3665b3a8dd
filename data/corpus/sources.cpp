#include "data/corpus/sources.h"

#include <fmt/format.h>

namespace tutti::data {

Source read_source(const recipe::Table& entry, std::string_view verbatim) {
  Source source;
  if (entry.has("column")) source.column = entry.text("column", recipe::kRequired);
  if (entry.has("root")) source.root = entry.path("root");
  if (entry.has("segments")) source.segments = entry.flag("segments", true);
  if (entry.has("time_unit")) {
    const std::string unit =
        entry.choice("time_unit", recipe::kRequired, {"samples", "seconds", "milliseconds"});
    source.time_unit = unit == "seconds" ? TimeUnit::Second : TimeUnit::Millisecond;
    if (unit == "samples") source.time_unit = TimeUnit::Sample;
  }
  source.path = entry.path("path", verbatim);
  return source;
}

Sources read_sources(const recipe::Table& table, std::string_view key) {
  Sources sources{.where = table.where(key)};
  for (const auto& item : table.paths_or_tables(key)) {
    const recipe::Table* entry = std::get_if<recipe::Table>(&item);
    sources.entries.push_back(entry != nullptr ? read_source(*entry)
                                               : Source{std::get<std::string>(item)});
    if (entry != nullptr) entry->finish();
  }
  return sources;
}

Spread read_spread(const recipe::Table& table, std::string_view key, Spread usual,
                   recipe::Bounds bounds) {
  if (table.has(key) && !table.holds_table(key)) {
    const double only = table.number(key, recipe::kRequired, bounds);
    return {only, only};
  }
  const recipe::Table range = table.table(key);
  const Spread spread{range.number("min", usual.min, bounds),
                      range.number("max", usual.max, bounds)};
  range.finish();
  if (spread.min > spread.max) {
    range.fail(fmt::format("has min {} above max {}", spread.min, spread.max));
  }
  return spread;
}

}  // namespace tutti::data
