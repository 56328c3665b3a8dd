// A regular expression that picks a part out of a file's name, on PCRE2.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace tutti::data {

class NamePattern {
 public:
  /// `where` starts the message of every InputError.
  NamePattern(const std::string& expression, std::string where);

  /// The first group that takes part in the first match, or else that whole match.
  std::optional<std::string> find(const std::string& name) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
  std::string where_;
};

}  // namespace tutti::data
