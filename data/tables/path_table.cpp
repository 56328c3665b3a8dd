#include "data/tables/path_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "data/corpus/classes.h"
#include "data/tables/csv_reader.h"

namespace tutti::data {
namespace {

using Cells = std::vector<std::string>;

constexpr Index kMaxListingBytes = Index{1} << 28;
constexpr Index kMaxHeaderRow = 32;
/// That of the system.
constexpr std::size_t kMaxPathBytes = 4096;

/// So that "Sample Path" and "sample_path" are one name.
std::string folded(std::string_view name) {
  std::string result;
  for (const unsigned char c : name) {
    if (c != ' ' && c != '_' && c != '-') result += static_cast<char>(std::tolower(c));
  }
  return result;
}

std::vector<Index> places_of(const WantedColumn& column, const Cells& header) {
  Cells names(column.names.size());
  std::ranges::transform(column.names, names.begin(), folded);
  std::vector<Index> places;
  for (Index i = 0; i < std::ssize(header); ++i) {
    if (std::ranges::count(names, folded(header[i])) > 0) places.push_back(i);
  }
  return places;
}

/// `where` is the header's file and line.
Index place_of(const WantedColumn& column, const Cells& header, const std::string& where) {
  const std::vector<Index> places = places_of(column, header);
  if (places.empty()) {
    throw InputError(
        R"({}: no column is named "{}"; add a header row, or {} one of the header's names: "{}")",
        where, fmt::join(column.names, R"(" or ")"),
        column.key.empty() ? "change" : fmt::format("set {} to", column.key),
        fmt::join(header, R"(", ")"));
  }
  if (places.size() > 1) {
    throw InputError(
        R"({}: both "{}" and "{}" could be the {}rename one)", where, header[places[0]],
        header[places[1]],
        column.key.empty() ? "paths; " : fmt::format("{}; set that key, or ", column.key));
  }
  return places[0];
}

struct Header {
  char delimiter = ',';
  Index line = 0;
  Cells cells;
  /// How many of the columns it has.
  Index found = 0;
};

/// The first row with all columns, whichever delimiter that takes; or the row that comes nearest.
Header find_header(std::string_view text, const Path& file, std::span<const WantedColumn> columns) {
  Header best;
  std::optional<InputError> failure;
  for (const char delimiter : {',', ';', '\t'}) {
    CsvReader reader(text, delimiter, file);
    try {
      for (Index row = 0; row < kMaxHeaderRow && reader.next(); ++row) {
        Header header{delimiter, reader.line(), reader.cells()};
        header.found = std::ranges::count_if(
            columns, [&](const auto& column) { return !places_of(column, header.cells).empty(); });
        if (header.found == std::ssize(columns)) return header;
        if (std::pair(header.found, header.cells.size()) >
            std::pair(best.found, best.cells.size())) {
          best = std::move(header);
        }
      }
    } catch (const InputError& error) {
      // With the wrong delimiter, quotes seem not to close.
      failure = error;
    }
  }
  if (best.cells.empty()) throw failure.value_or(InputError("{} is empty", file.string()));
  return best;
}

Cells wanted_cells(const Cells& cells, const Header& header, const std::vector<Index>& places) {
  const auto surplus = std::span(cells).subspan(std::min(cells.size(), header.cells.size()));
  if (!std::ranges::all_of(surplus, &std::string::empty)) {
    throw InputError("the row has {} cells but the header {}; quote any cell that holds a {:?}",
                     cells.size(), header.cells.size(), header.delimiter);
  }
  Cells wanted;
  for (const Index place : places) {
    if (place >= std::ssize(cells) || cells[place].empty()) {
      throw InputError(R"(the row has no "{}"; fill it in or remove the row)", header.cells[place]);
    }
    if (!is_utf8(cells[place])) throw InputError("the row is not UTF-8; save the table as UTF-8");
    wanted.push_back(cells[place]);
  }
  return wanted;
}

}  // namespace

WantedColumn path_column(std::string_view key, const std::string& given) {
  if (!given.empty()) return {key, {given}};
  return {key,
          {"sample_path", "path", "image_path", "img_path", "audio_path", "file_path", "file_name",
           "file", "image", "audio", "wav"}};
}

std::string read_listing_text(const Path& file) {
  std::string text = read_file(file, kMaxListingBytes);
  check_plain_text(text, file.string());
  // Files that were joined have a byte-order mark each.
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == kMark[0] && text.compare(at, kMark.size(), kMark) == 0) {
      at += kMark.size();
    } else {
      text[kept++] = text[at++];
    }
  }
  text.resize(kept);
  return text;
}

Path written_path(std::string text) {
  if (text.size() > kMaxPathBytes) {
    throw InputError("a path has {} bytes; the limit is {}", text.size(), kMaxPathBytes);
  }
  std::ranges::replace(text, '\\', '/');
  return Path(text).lexically_normal();
}

void read_rows(const Path& file, std::span<const WantedColumn> columns,
               const std::function<void(const Cells&)>& take, std::vector<std::string>& problems) {
  const std::string text = read_listing_text(file);
  const Header header = find_header(text, file, columns);
  const auto where = [&](Index line) { return fmt::format("{}:{}", file.string(), line); };
  std::vector<Index> places(columns.size());
  std::ranges::transform(columns, places.begin(), [&](const WantedColumn& column) {
    return place_of(column, header.cells, where(header.line));
  });
  for (CsvReader reader(text, header.delimiter, file); reader.next();) {
    // Tables that were joined repeat their header.
    if (reader.line() <= header.line || reader.cells() == header.cells) continue;
    try {
      take(wanted_cells(reader.cells(), header, places));
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: {}", where(reader.line()), error.what()));
    }
  }
}

}  // namespace tutti::data
