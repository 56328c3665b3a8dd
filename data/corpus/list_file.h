// Reads a file that lists other files: lines of text, a CSV table, or JSON.
#pragma once

#include <vector>

#include "core/files.h"

namespace tutti::data {

std::string lower_extension(const Path& path);

/// Goes by the extension.
bool is_list_file(const Path& path);

/// As written, so mostly relative to the list.
std::vector<Path> read_list_file(const Path& list);

}  // namespace tutti::data
