#include "data/csv_reader.h"

#include <algorithm>

#include "core/error.h"

namespace tutti {
namespace {

constexpr std::size_t kMaxRowBytes = std::size_t{1} << 20;

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t";
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  return std::string(text.substr(text.empty() ? 0 : text.find_first_not_of(kSpaces)));
}

}  // namespace

CsvReader::CsvReader(std::string_view text, char delimiter, Path file)
    : rest_(text), file_(std::move(file)) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, delimiter);
  csv_set_blk_size(&parser_, std::size_t{1} << 16);
}

bool CsvReader::next() {
  while (!rest_.empty()) {
    read_row();
    if (!std::ranges::all_of(cells_, &std::string::empty)) return true;
  }
  return false;
}

void CsvReader::read_row() {
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    static_cast<CsvReader*>(self)->cells_.push_back(trimmed({static_cast<char*>(text), size}));
  };
  const auto on_row = [](int /*end*/, void* self) {
    static_cast<CsvReader*>(self)->row_ended_ = true;
  };
  const auto parse = [&](std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size();
  };
  line_ = lines_taken_ + 1;
  cells_.clear();
  row_ended_ = false;
  for (std::size_t bytes = 0; !row_ended_;) {
    // A stray quote within a line does no harm. One that joins lines could swallow whole rows.
    const bool joined = lines_taken_ >= line_;
    csv_set_opts(&parser_, CSV_REPALL_NL | (joined ? CSV_STRICT : 0));
    const bool exhausted = rest_.empty();
    const std::string_view text = take_line();
    bytes += text.size() + 1;
    if (!joined && bytes > kMaxRowBytes) {
      throw InputError("{}:{}: the row is longer than the limit of {} bytes", file_.string(), line_,
                       kMaxRowBytes);
    }
    if (exhausted || bytes > kMaxRowBytes || !parse(text) || !parse("\n")) {
      throw InputError("{}:{}: a quote is not closed; close it, and double any quote within it",
                       file_.string(), line_);
    }
  }
}

std::string_view CsvReader::take_line() {
  const std::string_view text =
      rest_.substr(0, rest_.substr(0, kMaxRowBytes).find_first_of("\r\n"));
  rest_.remove_prefix(text.size());
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++lines_taken_;
  return text;
}

}  // namespace tutti
