#include "core/duration.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

#include "core/index.h"

namespace tutti {
namespace {

std::optional<double> parse_clock(const std::string& text) {
  std::istringstream parts(text);
  double hours = 0;
  double minutes = 0;
  double seconds = 0;
  char first = 0;
  char second = 0;
  parts >> hours >> first >> minutes >> second >> seconds;
  if (!parts || !parts.eof() || first != ':' || second != ':') return std::nullopt;
  return 3600 * hours + 60 * minutes + seconds;
}

std::optional<double> parse_units(const std::string& text) {
  static const std::map<std::string, double> kUnits{
      {"s", 1},       {"sec", 1},      {"second", 1},  {"seconds", 1},  {"m", 60},
      {"min", 60},    {"mins", 60},    {"minute", 60}, {"minutes", 60}, {"h", 3600},
      {"hour", 3600}, {"hours", 3600}, {"d", 86400},   {"day", 86400},  {"days", 86400}};
  std::istringstream parts(text);
  double total = 0;
  while (!(parts >> std::ws).eof()) {
    double count = 0;
    std::string unit;
    parts >> count >> std::ws;
    while (std::isalpha(parts.peek()) != 0) unit += static_cast<char>(parts.get());
    if (!kUnits.contains(unit)) return std::nullopt;
    total += count * kUnits.at(unit);
  }
  return total;
}

}  // namespace

std::optional<double> parse_duration(const std::string& text) {
  if (text.find('-') != std::string::npos) return std::nullopt;
  const auto seconds = text.find(':') != std::string::npos ? parse_clock(text) : parse_units(text);
  return seconds > 0 ? seconds : std::nullopt;
}

std::string duration_text(double seconds) {
  const Index whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace tutti
