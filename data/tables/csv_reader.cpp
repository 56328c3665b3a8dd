#include "data/tables/csv_reader.h"

#include <algorithm>

#include "core/error.h"

namespace tutti::data {
namespace {

constexpr std::size_t kMaxRowBytes = std::size_t{1} << 20;

std::string trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    // The last is the space that does not break, as pasted from a web page.
    for (const std::string_view space : {" ", "\t", "\xC2\xA0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string(text);
}

std::string_view after(std::string_view spaces, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

}  // namespace

CsvReader::CsvReader(std::string_view text, char delimiter, Path file)
    : rest_(text),
      delimiter_(delimiter),
      spaces_(delimiter == '\t' ? " " : " \t"),
      file_(std::move(file)) {}

bool CsvReader::next() {
  while (!rest_.empty()) {
    read_row();
    if (!std::ranges::all_of(cells_, &std::string::empty)) return true;
  }
  return false;
}

void CsvReader::read_row() {
  line_ = lines_taken_ + 1;
  cells_.clear();
  row_bytes_ = 0;
  take_line();
  if (row_bytes_ > kMaxRowBytes) {
    throw InputError("{}:{}: the row is longer than the limit of {} bytes", file_.string(), line_,
                     kMaxRowBytes);
  }
  for (;; text_.remove_prefix(1)) {
    text_ = after(spaces_, text_);
    cells_.push_back(trimmed(text_.starts_with('"') ? take_quoted_cell() : take_plain_cell()));
    if (text_.empty()) return;
  }
}

void CsvReader::take_line() {
  text_ = rest_.substr(0, rest_.substr(0, kMaxRowBytes).find_first_of("\r\n"));
  rest_.remove_prefix(text_.size());
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  row_bytes_ += text_.size() + 1;
  ++lines_taken_;
}

std::string CsvReader::take_plain_cell() {
  std::string cell(text_.substr(0, text_.find(delimiter_)));
  if (cell.find('"') != std::string::npos) allow_stray_quote();
  text_.remove_prefix(cell.size());
  return cell;
}

std::string CsvReader::take_quoted_cell() {
  std::string cell;
  for (text_.remove_prefix(1);;) {
    const std::size_t quote = text_.find('"');
    cell += text_.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (rest_.empty()) unclosed();
      take_line();
      if (row_bytes_ > kMaxRowBytes) unclosed();
      cell += '\n';
      continue;
    }
    text_.remove_prefix(quote + 1);
    if (const auto next = after(spaces_, text_); next.empty() || next.starts_with(delimiter_)) {
      text_ = next;
      return cell;
    }
    cell += '"';
    if (text_.starts_with('"')) {
      text_.remove_prefix(1);
    } else {
      allow_stray_quote();
    }
  }
}

void CsvReader::allow_stray_quote() const {
  if (lines_taken_ > line_) unclosed();
}

void CsvReader::unclosed() const {
  throw InputError("{}:{}: a quote is not closed; close it, and double any quote within it",
                   file_.string(), line_);
}

}  // namespace tutti::data
