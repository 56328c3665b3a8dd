#include "data/tables/label_table.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "data/corpus/classes.h"
#include "data/tables/path_table.h"

namespace tutti::data {

std::vector<LabelledFile> read_label_table(const LabelTable& table,
                                           std::vector<std::string>& problems) {
  WantedColumn label{"label_column", {"label", "labels", "class", "category", "target"}};
  if (!table.label_column.empty()) label.names = {table.label_column};
  const std::array columns{path_column("path_column", table.path_column), label};
  const Path folder = table.file.parent_path();
  std::vector<LabelledFile> files;
  std::map<std::string, std::string> labels;
  const auto take = [&](const std::vector<std::string>& cells) {
    const Path name = written_path(cells[0]);
    ListedFile file{folder / name, name};
    LabelledFile row{std::move(file), plain_label(cells[1])};
    const std::string& earlier = labels.try_emplace(row.file.path, row.label).first->second;
    if (earlier != row.label) {
      throw InputError(R"({} is labelled "{}" here but "{}" above; remove one of the rows)",
                       row.file.name, row.label, earlier);
    }
    files.push_back(std::move(row));
  };
  read_rows(table.file, columns, take, problems);
  if (files.empty()) {
    throw InputError("{} lists no images{}", table.file.string(),
                     problems.empty() ? "" : ": " + problems.front());
  }
  std::ranges::sort(files, {},
                    [](const LabelledFile& row) -> const std::string& { return row.file.name; });
  return files;
}

}  // namespace tutti::data
