// Reads a file that lists other files: lines of text, a CSV table, JSON, or Kaldi's script.
#pragma once

#include "core/files.h"
#include "data/corpus/listed_file.h"

namespace tutti::data {

std::string lower_extension(const Path& path);

/// Goes by the extension.
bool is_list_file(const Path& path);

/// In the list's order, with absolute paths. It opens none of them.
std::vector<ListedFile> read_list_file(const Source& list);

}  // namespace tutti::data
