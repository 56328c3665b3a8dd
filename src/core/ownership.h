// Keeps a command from replacing any file but its own earlier output.
// An output is marked with the command and a hash of its bytes, so one that was edited is the
// user's.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>

#include "core/files.h"

namespace tutti {

/// The mark is an extended attribute. Where the file system has none, it is an empty file in the
/// folder's .tutti-outputs.
void mark_as_output(const Path& file, const std::string& command);

/// Throws an InputError unless the file is absent, empty, marked by that command or to be
/// overwritten.
void check_replaceable(const Destination& to);

/// Chooses the destinations of one command, which does so before any work.
class Outputs {
 public:
  Outputs(std::string command, bool overwrite)
      : command_(std::move(command)), overwrite_(overwrite) {}

  /// Not even --overwrite replaces an input. It need not exist.
  void protect(const Path& input);
  void check_not_an_input(const Path& output) const;
  /// Throws an InputError if writing there would lose anything.
  Destination claim(const Path& output) const;

 private:
  /// The same through any link, mount or spelling.
  using Identity = std::pair<dev_t, ino_t>;
  static std::optional<Identity> identity_of(const Path& path);

  std::string command_;
  bool overwrite_;
  std::set<Identity> inputs_;
  std::set<Path> absent_inputs_;
};

}  // namespace tutti
