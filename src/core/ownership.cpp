#include "core/ownership.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <fstream>

#include "core/error.h"
#include "core/file_version.h"

namespace tutti {
namespace {

constexpr const char* kMarkAttribute = "user.tutti.output";

std::string mark_of(const InputFile& file, const std::string& command) {
  return fmt::format("{}-{:016x}", command, content_hash_of(file));
}

Path mark_file(const Path& file, const std::string& mark) {
  return file.parent_path() / ".tutti-outputs" / mark;
}

/// Writing makes the missing folders of a path, after which its ".." leads somewhere.
Path resolved(const Path& path) { return weakly_canonical(absolute(path)); }

bool is_output_of(const Path& path, const std::string& command) {
  const InputFile file(path);
  std::string stored(128, '\0');
  stored.resize(std::max<Index>(
      ::fgetxattr(file.descriptor(), kMarkAttribute, stored.data(), stored.size()), 0));
  // Without any mark, a large file need not be read.
  if (stored.empty() && !exists(mark_file(path, ""))) return false;
  const std::string mark = mark_of(file, command);
  return stored == mark || exists(mark_file(path, mark));
}

}  // namespace

void mark_as_output(const Path& file, const std::string& command) {
  const std::string mark = mark_of(InputFile(file), command);
  if (::setxattr(file.c_str(), kMarkAttribute, mark.data(), mark.size(), 0) == 0) return;
  // An output without its mark is still whole.
  std::error_code ignored;
  create_directories(mark_file(file, ""), ignored);
  std::ofstream(mark_file(file, mark)).close();
}

void check_replaceable(const Destination& to) {
  const Path file = resolved(to.path);
  if (!exists(file)) return;
  if (!is_regular_file(file))
    throw InputError("cannot write {}: it is not a regular file", to.path.string());
  if (to.overwrite || file_size(file) == 0 || is_output_of(file, to.command)) return;
  throw InputError(
      "{} exists, and is not an unchanged output of `tutti {}`; choose another name, or replace it "
      "with --overwrite",
      to.path.string(), to.command);
}

std::optional<Outputs::Identity> Outputs::identity_of(const Path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity{status.st_dev, status.st_ino};
}

void Outputs::protect(const Path& input) {
  if (const auto identity = identity_of(input)) {
    inputs_.insert(*identity);
  } else {
    absent_inputs_.insert(resolved(input));
  }
}

void Outputs::check_not_an_input(const Path& output) const {
  const auto identity = identity_of(exists(output) ? output : resolved(output));
  if (identity ? inputs_.contains(*identity) : absent_inputs_.contains(resolved(output))) {
    throw InputError("{} is an input, and would be written over; choose another output",
                     output.string());
  }
}

Destination Outputs::claim(const Path& output) const {
  check_not_an_input(output);
  Destination to(output);
  to.command = command_;
  to.overwrite = overwrite_;
  check_replaceable(to);
  return to;
}

}  // namespace tutti
