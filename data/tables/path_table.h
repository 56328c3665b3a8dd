// Reads a CSV table that has a column of paths, as spreadsheets and data frames save one.
#pragma once

#include <span>

#include "data/corpus/listing.h"

namespace tutti::data {

/// A column that a table must have.
struct WantedColumn {
  /// The recipe's key that names it, if there is one.
  std::string_view key;
  /// Any one of them.
  std::vector<std::string> names;
};

/// With the usual names, unless one is `given`.
WantedColumn path_column(std::string_view key, const std::string& given);

/// Calls `take` with the wanted cells of each row. A row that is unusable, or for which `take`
/// throws an InputError, is added to `problems` with its line. An unusable table is an InputError.
void read_rows(const Path& file, std::span<const WantedColumn> columns,
               const std::function<void(const std::vector<std::string>&)>& take,
               std::vector<std::string>& problems);

/// Of a table or list, without a byte-order mark.
std::string read_listing_text(const Path& file);

/// With `\` as `/`, and without `.` and `..` where they cancel.
Path written_path(std::string text);

}  // namespace tutti::data
