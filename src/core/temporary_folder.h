// A folder in TMPDIR that lasts for a scope.
#pragma once

#include <cstdlib>

#include "core/error.h"
#include "core/files.h"

namespace tutti {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = absolute(std::filesystem::temp_directory_path() / "tutti-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) {
      throw Error("cannot make {}: {}; set TMPDIR to another folder", name, last_system_error());
    }
    path_ = name;
  }

  ~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  Path operator/(const std::string& name) const { return path_ / name; }

 private:
  Path path_;
};

}  // namespace tutti
