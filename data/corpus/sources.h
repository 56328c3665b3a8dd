// The values of [data] that splits and augmentations have in common.
#pragma once

#include "core/random.h"
#include "recipe/table.h"

namespace tutti::data {

/// Folders, globs or list files, with the place in the recipe that names them.
struct Sources {
  std::vector<std::string> entries;
  std::string where;
};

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
