// Text as a cell of a CSV file.
#pragma once

#include <string>

namespace tutti::data {

/// Quoted, and with an apostrophe before what a spreadsheet would take for a formula.
inline std::string csv_cell(const std::string& text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace tutti::data
