#include "data/tables/path_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/text.h"
#include "data/tables/csv_reader.h"
#include "data/tables/listing_text.h"

namespace tutti::data {
namespace {

constexpr Index kMaxHeaderRow = 32;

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
            columns, [&](const auto& column) { return !column.places_in(header.cells).empty(); });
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

void fit_to_header(Cells& cells, const Header& header) {
  const auto surplus = std::span(cells).subspan(std::min(cells.size(), header.cells.size()));
  if (!std::ranges::all_of(surplus, &std::string::empty)) {
    throw InputError("the row has {} cells but the header {}; quote any cell that holds a {:?}",
                     cells.size(), header.cells.size(), header.delimiter);
  }
  cells.resize(header.cells.size());
}

}  // namespace

std::string folded_name(std::string_view name) {
  std::string result;
  for (const unsigned char c : name) {
    if (c != ' ' && c != '_' && c != '-') result += static_cast<char>(std::tolower(c));
  }
  return composed(result);
}

std::vector<Index> WantedColumn::places_in(const Cells& header) const {
  Cells wanted(names.size());
  std::ranges::transform(names, wanted.begin(), folded_name);
  std::vector<Index> places;
  for (Index i = 0; i < std::ssize(header); ++i) {
    if (std::ranges::count(wanted, folded_name(header[i])) > 0) places.push_back(i);
  }
  return places;
}

Index WantedColumn::place_in(const Cells& header) const {
  const std::vector<Index> places = places_in(header);
  if (places.empty()) {
    throw InputError(
        R"(no column is named "{}"; add a header row, or set {} to one of the header's names: "{}")",
        fmt::join(names, R"(" or ")"), key, fmt::join(header, R"(", ")"));
  }
  if (places.size() > 1) {
    throw InputError(R"(both "{}" and "{}" could be meant; set {} to one, or rename the other)",
                     header[places[0]], header[places[1]], key);
  }
  return places[0];
}

WantedColumn path_column(std::string_view key, const std::string& given) {
  if (!given.empty()) return {key, {given}};
  return {key,
          {"sample_path", "path", "image_path", "img_path", "audio_path", "file_path", "file_name",
           "file", "image", "audio", "wav"}};
}

const std::string& filled_cell(const Cells& header, const Cells& row, Index place) {
  if (row[place].empty()) {
    throw InputError(R"(the row has no "{}"; fill it in or remove the row)", header[place]);
  }
  if (!is_utf8(row[place])) throw InputError("the row is not UTF-8; save the table as UTF-8");
  return row[place];
}

void read_rows(const Path& file, std::span<const WantedColumn> columns, const RowSink& take_header,
               const RowSink& take_row, std::vector<std::string>& problems) {
  const std::string text = read_listing_text(file);
  const Header header = find_header(text, file, columns);
  try {
    take_header(header.cells);
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", file.string(), header.line, error.what());
  }
  Cells row;
  for (CsvReader reader(text, header.delimiter, file); reader.next(); beat()) {
    // Tables that were joined repeat their header.
    if (reader.line() <= header.line || reader.cells() == header.cells) continue;
    try {
      row = reader.cells();
      fit_to_header(row, header);
      take_row(row);
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}:{}: {}", file.string(), reader.line(), error.what()));
    }
  }
}

}  // namespace tutti::data
