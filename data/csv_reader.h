// Splits delimited text into rows of cells, on libcsv.
#pragma once

#include <csv.h>

#include <string>
#include <vector>

#include "core/files.h"

namespace tutti {

class CsvReader {
 public:
  /// `text` must outlive the reader. `file` stands in messages.
  CsvReader(std::string_view text, char delimiter, Path file);
  ~CsvReader() { csv_free(&parser_); }
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  /// Moves to the next row that is not blank; false at the end. Throws an InputError for a quote
  /// that is not closed.
  bool next();

  /// Without the spaces around them.
  const std::vector<std::string>& cells() const { return cells_; }
  /// Where the row starts, from 1.
  Index line() const { return line_; }

 private:
  void read_row();
  std::string_view take_line();

  std::string_view rest_;
  Path file_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool row_ended_ = false;
  Index line_ = 0;
  Index lines_taken_ = 0;
};

}  // namespace tutti
