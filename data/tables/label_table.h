// Reads a CSV table of image paths and their labels.
#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "data/corpus/listed_file.h"

namespace tutti::data {

struct LabelTable {
  Path file;
  /// Where empty, the one column that has a usual name.
  std::string path_column;
  /// Several are one-hot: each is named for its class.
  std::vector<std::string> label_columns;
};

struct LabelledFile {
  /// Its name is the path as the table gives it.
  ListedFile file;
  std::string label;
};

/// Sorted by name. A row that cannot be used is left out and added to `problems`; a table that
/// cannot be used is an InputError.
std::vector<LabelledFile> read_label_table(const LabelTable& table,
                                           std::vector<std::string>& problems);

}  // namespace tutti::data
