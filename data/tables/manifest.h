// Reads one column of paths from a CSV table or from JSON, with the segment that each row names.
#pragma once

#include "data/corpus/listed_file.h"

namespace tutti::data {

// The paths are as written. A file has a name only if it is a segment, and its row has an id.
std::vector<ListedFile> read_csv_manifest(const Source& source);
std::vector<ListedFile> read_json_manifest(const Source& source, std::string_view text);

/// Whether it can name an output below a folder.
bool is_usable_id(const std::string& id);

}  // namespace tutti::data
