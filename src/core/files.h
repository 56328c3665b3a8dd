// Whole-file reads and all-or-nothing writes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/index.h"

namespace tutti {

using Path = std::filesystem::path;

/// Throws an InputError that names the file if it cannot be read or exceeds `max_bytes`.
std::string read_file(const Path& path, Index max_bytes);

/// Lets `write` fill a temporary file, then syncs it and renames it to `path`, creating folders as
/// needed. After a failure, whatever was at `path` is still whole.
void replace_file(const Path& path, const std::function<void(const Path&)>& write);

void write_file(const Path& path, std::string_view content);

/// Returns once what has been written to the file is on the disk.
void sync_to_disk(const Path& path);

/// Removes the temporary files that a killed process left in `folder`.
void remove_partial_files(const Path& folder);

std::string host_name();

/// What `errno` says.
std::string last_system_error();

}  // namespace tutti
