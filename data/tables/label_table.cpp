#include "data/tables/label_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "data/corpus/classes.h"
#include "data/tables/listing_text.h"
#include "data/tables/path_table.h"

namespace tutti::data {
namespace {

/// Empty for anything but a yes or a no.
std::optional<bool> is_ticked(const std::string& cell) {
  const std::string word = folded_name(cell);
  if (word == "true" || plain_label(cell) == "1") return true;
  if (word == "false" || cell.empty() || plain_label(cell) == "0") return false;
  return std::nullopt;
}

class LabelColumns {
 public:
  explicit LabelColumns(const std::vector<std::string>& given) : given_(given) {
    if (!given.empty()) wanted.names = {given.front()};
  }

  WantedColumn wanted{"label_column", {"label", "labels", "class", "category", "target"}};

  void take_header(const Cells& header, Index path_place) {
    header_ = header;
    for (const std::string& name : given_) {
      places_.push_back(WantedColumn{wanted.key, {name}}.place_in(header));
    }
    if (!given_.empty()) return;
    for (Index i = 0; i < std::ssize(header); ++i) {
      if (i != path_place && !header[i].empty()) places_.push_back(i);
    }
    presumed_ = places_.size() > 1 && wanted.places_in(header).empty();
    if (!presumed_) places_ = {wanted.place_in(header)};
  }

  std::string label_in(const Cells& row) {
    if (places_.size() == 1) return plain_label(filled_cell(header_, row, places_.front()));
    Cells ticked;
    for (const Index place : places_) {
      const std::optional<bool> tick = is_ticked(row[place]);
      if (!tick) {
        not_one_hot_ = true;
        throw InputError(R"(the one-hot column "{}" holds "{}", not 0 or 1)", header_[place],
                         row[place]);
      }
      if (*tick) ticked.push_back(plain_label(filled_cell(header_, header_, place)));
    }
    if (ticked.size() == 1) return ticked.front();
    if (ticked.empty()) throw InputError("the row has a 1 in none of its one-hot columns");
    throw InputError(R"(the row is marked "{}", but a classifier gives each image one class)",
                     fmt::join(ticked, R"(" and ")"));
  }

  /// Without a column of labels, all the others are one-hot only if they hold nothing else.
  void finish(const Path& file) const {
    if (!presumed_ || !not_one_hot_) return;
    throw InputError(
        R"({}: no column is named "{}", and the others hold more than 0 and 1; set label_column )"
        R"(to one of the header's names, or to a list of one-hot columns: "{}")",
        file.string(), fmt::join(wanted.names, R"(" or ")"), fmt::join(header_, R"(", ")"));
  }

 private:
  const std::vector<std::string>& given_;
  Cells header_;
  std::vector<Index> places_;
  bool presumed_ = false;
  bool not_one_hot_ = false;
};

}  // namespace

std::vector<LabelledFile> read_label_table(const LabelTable& table,
                                           std::vector<std::string>& problems) {
  LabelColumns label_columns(table.label_columns);
  const std::array columns{path_column("path_column", table.path_column), label_columns.wanted};
  Cells header;
  Index path_place = 0;
  const auto take_header = [&](const Cells& cells) {
    header = cells;
    path_place = columns[0].place_in(header);
    label_columns.take_header(header, path_place);
  };
  const Path folder = table.file.parent_path();
  std::vector<LabelledFile> files;
  std::map<std::string, std::string> labels;
  const auto take_row = [&](const Cells& cells) {
    const std::string name = written_path(filled_cell(header, cells, path_place));
    ListedFile file{folder / name, composed(name)};
    LabelledFile row{std::move(file), label_columns.label_in(cells)};
    const std::string& earlier = labels.try_emplace(row.file.name, row.label).first->second;
    if (earlier != row.label) {
      throw InputError(R"({} is labelled "{}" here but "{}" above; remove one of the rows)",
                       row.file.name, row.label, earlier);
    }
    files.push_back(std::move(row));
  };
  read_rows(table.file, columns, take_header, take_row, problems);
  label_columns.finish(table.file);
  if (files.empty()) {
    throw InputError("{} lists no images{}", table.file.string(),
                     problems.empty() ? "" : ": " + problems.front());
  }
  std::ranges::sort(files, {},
                    [](const LabelledFile& row) -> const std::string& { return row.file.name; });
  return files;
}

}  // namespace tutti::data
