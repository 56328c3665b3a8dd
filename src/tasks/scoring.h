// A validation that can also say how each file fared.
#pragma once

#include "engine/task.h"

namespace tutti {

struct ScoreDetails {
  struct File {
    std::string path;
    Metrics metrics;
  };
  /// One for each example.
  std::vector<File> files;
  /// When classifying: how many of the class of each row were taken for that of each column.
  std::vector<std::string> classes;
  std::vector<std::vector<Index>> confusion;
};

class Scoring : public Validation {
 public:
  virtual ScoreDetails details(std::span<const double> table) const = 0;
};

}  // namespace tutti
