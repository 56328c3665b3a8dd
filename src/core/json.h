// JSON for logs and for --json.
#pragma once

#include <nlohmann/json.hpp>

#include "core/metrics.h"

namespace tutti {

using Json = nlohmann::ordered_json;

/// Adds each metric as a key. One that is undefined or not finite becomes null.
inline Json with_metrics(Json object, const Metrics& metrics) {
  for (const Metric& metric : metrics) {
    object[metric.name] = metric.value ? Json(*metric.value) : Json();
  }
  return object;
}

/// With a final newline. An `indent` of -1 gives one line. File names need not be UTF-8.
inline std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tutti
