#include "data/image/table_files.h"

#include <algorithm>
#include <unordered_map>

#include "data/corpus/disk_names.h"
#include "data/corpus/pairing.h"

namespace tutti::data {
namespace {

class ImagesById {
 public:
  explicit ImagesById(const std::vector<ListedFile>& files) {
    for (const ListedFile& file : files) {
      for (const std::string& name : {file.name, file.stem()}) {
        by_path_[name].push_back(&file);
        by_file_name_[name.substr(name.rfind('/') + 1)].push_back(&file);
      }
    }
  }

  /// Null if there is none.
  const ListedFile* find(const std::string& id) const {
    for (const auto* names : {&by_path_, &by_file_name_}) {
      const auto found = names->find(id);
      if (found == names->end()) continue;
      const std::vector<const ListedFile*>& files = found->second;
      if (files.size() == 1) return files.front();
      throw InputError(
          R"("{}" could be {} or {}; set images to the files that the table describes)", id,
          files[0]->path, files[1]->path);
    }
    return nullptr;
  }

 private:
  std::unordered_map<std::string, std::vector<const ListedFile*>> by_path_;
  std::unordered_map<std::string, std::vector<const ListedFile*>> by_file_name_;
};

bool any_is_a_path(std::vector<LabelledFile>& rows) {
  DiskNames disk;
  for (LabelledFile& row : rows) row.file.path = disk.find(std::move(row.file.path));
  return std::ranges::any_of(rows, [](const LabelledFile& row) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(row.file.path, ignored);
  });
}

/// Otherwise a file that is missing from one split could be found in another.
void check_one_folder(const std::vector<LabelledFile>& rows) {
  const auto start = [](const LabelledFile& row) {
    Path folder = Path(row.file.path).parent_path();
    for (Index up = std::ranges::count(row.file.name, '/'); up > 0; --up) {
      folder = folder.parent_path();
    }
    return folder;
  };
  const auto change = std::ranges::adjacent_find(rows, std::not_equal_to(), start);
  if (change == rows.end()) return;
  throw InputError("its ids lie in several folders, such as {} and {}; set images to those meant",
                   start(change[0]).string(), start(change[1]).string());
}

}  // namespace

void find_table_files(std::vector<LabelledFile>& rows, const Path& table, const Sources& images,
                      Diagnostics& diagnostics) {
  const bool given = !images.entries.empty();
  if (!given && any_is_a_path(rows)) return;
  const std::size_t problems = diagnostics.problems.size();
  const Sources searched = given ? images : Sources{{Source{table.parent_path()}}, images.where};
  const std::vector<ListedFile> files = list_sources(searched, list_corpus_images, diagnostics);
  const ImagesById ids(files);
  std::vector<LabelledFile> listed = std::exchange(rows, {});
  if (diagnostics.problems.size() > problems) return;
  for (LabelledFile& row : listed) {
    const ListedFile* file = ids.find(row.file.name);
    if (file == nullptr) {
      diagnostics.reject(fmt::format(R"({}: found no image "{}" in {})", table.string(),
                                     row.file.name, given ? "images" : "or below its folder"));
      continue;
    }
    row.file.path = file->path;
    if (!file->name.ends_with(row.file.name)) row.file.name += extension_in(file->name);
    rows.push_back(std::move(row));
  }
  if (rows.empty()) {
    throw InputError(
        "found none of its images; set images to their folder, or correct path_column");
  }
  if (!given) check_one_folder(rows);
  std::ranges::stable_sort(
      rows, {}, [](const LabelledFile& row) -> const std::string& { return row.file.name; });
}

}  // namespace tutti::data
