// Reads a CSV table that has a column of paths, as spreadsheets and data frames save one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/files.h"

namespace tutti::data {

/// A row, or a header.
using Cells = std::vector<std::string>;
using RowSink = std::function<void(const Cells&)>;

/// So that "Sample Path" and "sample_path" are one name.
std::string folded_name(std::string_view name);

/// A column that a table should have.
struct WantedColumn {
  /// The recipe's key that names it.
  std::string_view key;
  /// Any one of them.
  std::vector<std::string> names;

  std::vector<Index> places_in(const Cells& header) const;
  /// Throws an InputError unless there is just one.
  Index place_in(const Cells& header) const;
};

/// With the usual names, unless one is `given`.
WantedColumn path_column(std::string_view key, const std::string& given);

/// Throws an InputError if it is empty, or not UTF-8.
const std::string& filled_cell(const Cells& header, const Cells& row, Index place);

/// The header is the first row with all `columns`, or else the one that comes nearest. Each row has
/// as many cells. One that is unusable, or for which `take_row` throws an InputError, is added to
/// `problems` with its line. An unusable table is an InputError.
void read_rows(const Path& file, std::span<const WantedColumn> columns, const RowSink& take_header,
               const RowSink& take_row, std::vector<std::string>& problems);

}  // namespace tutti::data
