#include "report/html/markup.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cmath>

#include "metrics/audio_scores.h"

namespace tutti::report {

std::string html_text(std::string_view text) {
  return absl::StrReplaceAll(
      {text.data(), text.size()},
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string html_number(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{:.4g}", *value) : "undefined";
}

std::string input_html(const Metrics& metrics, const std::string& score) {
  const std::optional<double> input = value_of(metrics, metrics::kInputPrefix + score);
  return input ? fmt::format(" <small>input {}</small>", html_number(input)) : "";
}

std::string data_uri(std::string_view type, std::string_view bytes) {
  return fmt::format("data:{};base64,{}", type, absl::Base64Escape({bytes.data(), bytes.size()}));
}

}  // namespace tutti::report
