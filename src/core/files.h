// Whole-file reads and all-or-nothing writes.
#pragma once

#include <cerrno>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/index.h"

namespace tutti {

using Path = std::filesystem::path;

/// Where a file is to be written.
struct Destination {
  /// For a file that is tutti's alone, such as those of a run folder.
  template <std::convertible_to<Path> Name>
  Destination(const Name& file) : path(file) {}  // NOLINT(google-explicit-constructor)

  Path path;
  /// The command whose output it is, if the user chose the path. See ownership.h.
  std::string command;
  bool overwrite = false;
};

/// Throws a SystemError if that value of `errno` is the system's fault and not the file's.
void check_system_error(const Path& path, int error);
/// The same, or else an InputError.
[[noreturn]] void fail_to_read(const Path& path, int error = errno);

/// Throws an InputError that names the file if it cannot be read or exceeds `max_bytes`.
std::string read_file(const Path& path, Index max_bytes);

/// Lets `write` fill a temporary file, then syncs it and renames it into place, creating folders as
/// needed. After a failure, whatever was there is still whole.
void replace_file(const Destination& to, const std::function<void(const Path&)>& write);

void write_file(const Destination& to, std::string_view content);

/// Returns once what has been written to the file is on the disk.
void sync_to_disk(const Path& path);

/// Removes the temporary files that a killed process left in `folder`.
void remove_partial_files(const Path& folder);

std::string host_name();

/// What `errno` says.
std::string last_system_error();

}  // namespace tutti
