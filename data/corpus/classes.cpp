#include "data/corpus/classes.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace tutti::data {
namespace {

std::optional<double> value_of(std::string label) {
  // East Asian keyboards type digits in full width.
  if (label.size() < 64) label = plain_forms(label);
  // A decimal comma, where it cannot be one that marks thousands.
  if (label.ends_with(",0") || label.ends_with(",00")) label.erase(label.rfind(','));
  double value = 0;
  const char* end = label.data() + label.size();
  const std::from_chars_result result = std::from_chars(label.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

bool is_number(const std::string& label) { return value_of(label).has_value(); }

bool marks_a_gap(const std::string& label) {
  constexpr std::array kMarks{"nan", "n/a",  "na",       "<na>", "null",
                              "inf", "-inf", "infinity", "#n/a"};
  // A spreadsheet's errors look like #REF! and #NAME?.
  return (label.starts_with('#') && (label.ends_with('!') || label.ends_with('?'))) ||
         std::ranges::any_of(
             kMarks, [&](const char* mark) { return ::strcasecmp(mark, label.c_str()) == 0; });
}

std::string plain_label(const std::string& label) {
  const std::optional<double> value = value_of(label);
  if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p53) return composed(label);
  return std::to_string(static_cast<Index>(*value));
}

std::vector<std::string> numbered_classes(Index count) {
  std::vector<std::string> classes(count);
  for (Index i = 0; i < count; ++i) classes[i] = std::to_string(i);
  return classes;
}

std::vector<std::string> sorted_classes(const std::set<std::string>& labels) {
  std::vector<std::string> classes;
  std::set<std::string> seen;
  for (const std::string& label : labels) {
    if (seen.insert(plain_label(label)).second) classes.push_back(label);
  }
  if (std::ranges::all_of(classes, is_number)) std::ranges::stable_sort(classes, {}, value_of);
  return classes;
}

ClassNumbers::ClassNumbers(const std::vector<std::string>& classes, bool by_position) {
  const bool numbered = by_position && std::ranges::none_of(classes, is_number);
  for (Index i = 0; i < std::ssize(classes); ++i) {
    numbers_.emplace(plain_label(classes[i]), i);
    if (numbered) numbers_.emplace(std::to_string(i), i);
  }
}

std::optional<Index> ClassNumbers::find(const std::string& label) const {
  const auto found = numbers_.find(plain_label(label));
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace tutti::data
