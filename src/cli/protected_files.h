// Keeps a command from writing over what it reads.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>

#include "core/error.h"
#include "core/files.h"

namespace tutti {

class ProtectedFiles {
 public:
  /// It need not exist.
  void add(const Path& input) {
    if (const auto identity = identity_of(input)) {
      identities_.insert(*identity);
    } else {
      absent_.insert(real(input));
    }
  }

  void check(const Path& output) const {
    // Writing makes the missing folders of a path, after which its ".." leads somewhere.
    const auto identity = identity_of(exists(output) ? output : real(output));
    if (identity ? identities_.contains(*identity) : absent_.contains(real(output))) {
      throw InputError("{} is an input, and would be written over; choose another output",
                       output.string());
    }
  }

 private:
  /// The same through any link, mount or spelling.
  using Identity = std::pair<dev_t, ino_t>;

  static std::optional<Identity> identity_of(const Path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return std::nullopt;
    return Identity{status.st_dev, status.st_ino};
  }

  static Path real(const Path& path) { return weakly_canonical(absolute(path)); }

  std::set<Identity> identities_;
  std::set<Path> absent_;
};

}  // namespace tutti
