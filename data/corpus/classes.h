// Turns labels, as folders and tables spell them, into class numbers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/index.h"
#include "core/text.h"

namespace tutti::data {

/// Labels end up in TOML and JSON, which hold nothing else.

bool is_number(const std::string& label);

/// Such as "NaN": what a table holds where a value is missing.
bool marks_a_gap(const std::string& label);

/// "1" for "1.0", "01" or "1e0". Anything but a whole number is only composed.
std::string plain_label(const std::string& label);

/// "0", "1" and so on.
std::vector<std::string> numbered_classes(Index count);

/// By name, or by value if all are numbers.
std::vector<std::string> sorted_classes(const std::set<std::string>& labels);

class ClassNumbers {
 public:
  /// With `by_position`, and if all classes are words, a label may also be the number of one.
  explicit ClassNumbers(const std::vector<std::string>& classes, bool by_position = false);

  std::optional<Index> find(const std::string& label) const;

 private:
  std::map<std::string, Index> numbers_;
};

}  // namespace tutti::data
