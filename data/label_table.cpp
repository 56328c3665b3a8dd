#include "data/label_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>

#include "core/error.h"
#include "data/classes.h"
#include "data/csv_reader.h"

namespace tutti {
namespace {

using Cells = std::vector<std::string>;

constexpr Index kMaxTableBytes = Index{1} << 28;
constexpr Index kMaxHeaderRow = 32;

/// So that "Sample Path" and "sample_path" are one name.
std::string folded(std::string_view name) {
  std::string result;
  for (const unsigned char c : name) {
    if (c != ' ' && c != '_' && c != '-') result += static_cast<char>(std::tolower(c));
  }
  return result;
}

/// A column that the table must have.
class Column {
 public:
  Column(std::string_view key, const std::string& given, Cells usual)
      : key_(key), names_(given.empty() ? std::move(usual) : Cells{given}) {}

  std::vector<Index> places_in(const Cells& header) const {
    std::vector<Index> places;
    for (Index i = 0; i < std::ssize(header); ++i) {
      if (std::ranges::count(names_, folded(header[i]), folded) > 0) places.push_back(i);
    }
    return places;
  }

  /// `where` is the header's file and line.
  Index place_in(const Cells& header, const std::string& where) const {
    const std::vector<Index> places = places_in(header);
    if (places.empty()) {
      throw InputError(R"({}: no column is named "{}"; set {} to one of the header's names: "{}")",
                       where, fmt::join(names_, R"(" or ")"), key_, fmt::join(header, R"(", ")"));
    }
    if (places.size() > 1) {
      throw InputError(R"({}: both "{}" and "{}" could be the {}; set that key, or rename one)",
                       where, header[places[0]], header[places[1]], key_);
    }
    return places[0];
  }

 private:
  std::string_view key_;
  Cells names_;
};

struct Header {
  char delimiter = ',';
  Index line = 0;
  Cells cells;
  /// How many of the two columns it has.
  int found = 0;
};

/// The first row with both columns, whichever delimiter that takes; or the row that comes nearest.
Header find_header(std::string_view text, const Path& file, const std::array<Column, 2>& columns) {
  Header best;
  std::optional<InputError> failure;
  for (const char delimiter : {',', ';', '\t'}) {
    CsvReader reader(text, delimiter, file);
    try {
      for (Index row = 0; row < kMaxHeaderRow && reader.next(); ++row) {
        Header header{delimiter, reader.line(), reader.cells()};
        for (const Column& column : columns) {
          header.found += column.places_in(header.cells).empty() ? 0 : 1;
        }
        if (header.found == 2) return header;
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

LabelledFile file_in_row(const Cells& cells, const Header& header, std::array<Index, 2> places,
                         const Path& folder) {
  const auto surplus = std::span(cells).subspan(std::min(cells.size(), header.cells.size()));
  if (!std::ranges::all_of(surplus, &std::string::empty)) {
    throw InputError("the row has {} cells but the header {}; quote any cell that holds a {:?}",
                     cells.size(), header.cells.size(), header.delimiter);
  }
  for (const Index place : places) {
    if (place >= std::ssize(cells) || cells[place].empty()) {
      throw InputError(R"(the row has no "{}"; fill it in or remove the row)", header.cells[place]);
    }
    if (!is_utf8(cells[place])) throw InputError("the row is not UTF-8; save the table as UTF-8");
  }
  std::string written = cells[places[0]];
  std::ranges::replace(written, '\\', '/');
  const Path name = Path(written).lexically_normal();
  return {{folder / name, name}, plain_label(cells[places[1]])};
}

}  // namespace

std::vector<LabelledFile> read_label_table(const LabelTable& table,
                                           std::vector<std::string>& problems) {
  std::string text = read_file(table.file, kMaxTableBytes);
  if (text.find('\0') != std::string::npos) {
    throw InputError("{} is not UTF-8 text; save it as CSV in UTF-8", table.file.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const std::array columns{Column("path_column", table.path_column,
                                  {"sample_path", "path", "image_path", "img_path", "file_path",
                                   "file_name", "file", "image"}),
                           Column("label_column", table.label_column,
                                  {"label", "labels", "class", "category", "target"})};
  const Header header = find_header(text, table.file, columns);
  const auto where = [&](Index line) { return fmt::format("{}:{}", table.file.string(), line); };
  const std::array places{columns[0].place_in(header.cells, where(header.line)),
                          columns[1].place_in(header.cells, where(header.line))};

  std::vector<LabelledFile> files;
  std::map<std::string, std::string> labels;
  for (CsvReader reader(text, header.delimiter, table.file); reader.next();) {
    // Tables that were joined repeat their header.
    if (reader.line() <= header.line || reader.cells() == header.cells) continue;
    try {
      LabelledFile row = file_in_row(reader.cells(), header, places, table.file.parent_path());
      const std::string& earlier = labels.try_emplace(row.file.name, row.label).first->second;
      if (earlier != row.label) {
        throw InputError(R"({} is labelled "{}" here but "{}" above; remove one of the rows)",
                         row.file.name, row.label, earlier);
      }
      files.push_back(std::move(row));
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: {}", where(reader.line()), error.what()));
    }
  }
  if (files.empty()) throw InputError("{} lists no images", table.file.string());
  std::ranges::sort(files, {},
                    [](const LabelledFile& row) -> const std::string& { return row.file.name; });
  return files;
}

}  // namespace tutti
