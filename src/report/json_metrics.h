// Reads back the metrics that a run folder holds as JSON.
#pragma once

#include "core/json.h"

namespace tutti::report {

/// Those whose keys start with `prefix`, named without it. What is no number is undefined.
inline Metrics metrics_in(const Json& object, std::string_view prefix = "") {
  Metrics metrics;
  for (const auto& item : object.items()) {
    if (!item.key().starts_with(prefix)) continue;
    metrics.push_back({item.key().substr(prefix.size())});
    if (item.value().is_number()) metrics.back().value = item.value().get<double>();
  }
  return metrics;
}

}  // namespace tutti::report
