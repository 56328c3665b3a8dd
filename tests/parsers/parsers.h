// The parsers that tutti has of its own, as the property tests and the fuzzer both drive them.
#pragma once

#include <map>

#include "support/samples.h"

namespace tutti::test {

struct Parser {
  /// Inputs that it accepts.
  std::vector<std::string> (*samples)(const ScratchFolder& folder);
  /// Throws a std::logic_error if what it read is inconsistent.
  void (*parse)(const ScratchFolder& folder, const std::string& bytes);

  /// False for an InputError. Any other exception is a defect, and gets through.
  bool accepts(const ScratchFolder& folder, const std::string& bytes) const;
};

std::map<std::string, Parser> parsers();

}  // namespace tutti::test
