// Splits delimited text into rows of cells, with the quoting of RFC 4180.
#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace tutti::data {

class CsvReader {
 public:
  /// `text` must outlive the reader. `file` stands in messages.
  CsvReader(std::string_view text, char delimiter, Path file);

  /// Moves to the next row that is not blank; false at the end. Throws an InputError for a quote
  /// that is not closed.
  bool next();

  /// Without the spaces around them.
  const std::vector<std::string>& cells() const { return cells_; }
  /// Where the row starts, from 1.
  Index line() const { return line_; }

 private:
  void read_row();
  void take_line();
  /// These two stop at the delimiter or the end of the line.
  std::string take_plain_cell();
  std::string take_quoted_cell();
  /// A stray quote within a line does no harm. One that joins lines could swallow whole rows.
  void allow_stray_quote() const;
  [[noreturn]] void unclosed() const;

  /// What is left of this line, and the lines after it.
  std::string_view text_;
  std::string_view rest_;
  char delimiter_;
  /// Without the delimiter.
  std::string_view spaces_;
  Path file_;
  std::vector<std::string> cells_;
  std::size_t row_bytes_ = 0;
  Index line_ = 0;
  Index lines_taken_ = 0;
};

}  // namespace tutti::data
