#include "data/corpus/sources.h"

#include <fmt/format.h>

namespace tutti::data {

Sources read_sources(const recipe::Table& table, std::string_view key) {
  return {table.paths(key), table.where(key)};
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
