// The values of [data] that splits and augmentations have in common.
#pragma once

#include "core/random.h"
#include "data/corpus/listed_file.h"
#include "recipe/table.h"

namespace tutti::data {

/// With the place in the recipe that names them.
struct Sources {
  std::vector<Source> entries;
  std::string where;
};

/// From a table with `path`, which may have further keys. A path that starts with `verbatim` stays
/// as it is.
Source read_source(const recipe::Table& entry, std::string_view verbatim = "");
/// Each is a path, or such a table.
Sources read_sources(const recipe::Table& table, std::string_view key);

/// What a value is drawn from, evenly.
struct Spread {
  double min = 0;
  double max = 0;

  double draw(Random& random) const { return random.uniform(min, max); }
};

constexpr recipe::Bounds kDecibels{-100, 100};

/// From { min = ..., max = ... }, or from one number.
Spread read_spread(const recipe::Table& table, std::string_view key, Spread usual,
                   recipe::Bounds bounds);

}  // namespace tutti::data
