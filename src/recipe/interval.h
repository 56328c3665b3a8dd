// A stretch of training, written as a number of steps or as text such as "2 epochs".
#pragma once

#include "recipe/table.h"

namespace tutti::recipe {

/// No run has more steps than this, or more epochs.
constexpr Index kMaxSteps = 1'000'000'000;

struct Interval {
  Index count = 1;
  bool in_epochs = false;

  Index steps(Index steps_per_epoch) const { return in_epochs ? count * steps_per_epoch : count; }
};

Interval read_interval(const Table& table, std::string_view key, std::optional<Interval> fallback);

}  // namespace tutti::recipe
