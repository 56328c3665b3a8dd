// Puts text, numbers and files into HTML.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/metrics.h"

namespace tutti::report {

/// Safe between tags and in a quoted attribute.
std::string html_text(std::string_view text);

/// With four digits.
std::string html_number(std::optional<double> value);

/// What `metrics` have for the unprocessed input in that score, to go after its value; or nothing.
std::string input_html(const Metrics& metrics, const std::string& score);

std::string data_uri(std::string_view type, std::string_view bytes);

}  // namespace tutti::report
