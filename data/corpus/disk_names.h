// Finds a file whose path is written in composed Unicode and stored decomposed, or the other way.
#pragma once

#include <map>

#include "core/files.h"

namespace tutti::data {

class DiskNames {
 public:
  /// `path` itself, unless only another form of it exists.
  std::string find(std::string path);

 private:
  /// For each folder that has been read, its entries by their composed names.
  std::map<Path, std::map<std::string, std::string>> folders_;
};

}  // namespace tutti::data
