#include "data/corpus/list_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/corpus/disk_names.h"
#include "data/tables/kaldi.h"
#include "data/tables/listing_text.h"
#include "data/tables/manifest.h"

namespace tutti::data {
namespace {

std::vector<ListedFile> paths_in_lines(const Path& list) {
  std::vector<ListedFile> files;
  for_each_line(read_listing_text(list), list, [&](std::string_view line) {
    if (line.starts_with('#')) return;
    // As "Copy as path" and `ls` give them.
    const bool quoted =
        line.size() > 2 && line.front() == line.back() && (line[0] == '"' || line[0] == '\'');
    files.push_back({written_path(std::string(quoted ? line.substr(1, line.size() - 2) : line))});
  });
  return files;
}

/// The Demucs denoiser's lists. Their counts of frames are not needed, since each file is read.
std::vector<ListedFile> paths_in_json(const std::string& text, const Path& list) {
  using Json = nlohmann::json;
  std::vector<ListedFile> files;
  std::size_t rows = 0;
  // It keeps the paths as they pass, and nothing else.
  const auto take = [&](int depth, Json::parse_event_t event, const Json& value) {
    const bool is_value = event == Json::parse_event_t::value;
    const bool fits = is_value ? depth == 2 && (value.is_string() || value.is_number())
                               : depth < 2 && event != Json::parse_event_t::object_start;
    const bool row_ends = depth == 1 && event == Json::parse_event_t::array_end;
    if (!fits || (row_ends && ++rows != files.size())) {
      throw InputError("{} must be a JSON list of [path, frames]", list.string());
    }
    if (is_value && value.is_string()) files.push_back({written_path(value.get<std::string>())});
    return event == Json::parse_event_t::array_start;
  };
  try {
    std::ignore = Json::parse(text, take);
  } catch (const Json::exception& error) {
    throw InputError("{} must be a JSON list of [path, frames]: {}", list.string(), error.what());
  }
  return files;
}

std::vector<ListedFile> files_as_written(const Source& list) {
  const std::string extension = lower_extension(list.path);
  if (extension == ".csv" || extension == ".tsv") return read_csv_manifest(list);
  const bool is_json = extension.starts_with(".json");
  const std::string text = is_json ? read_listing_text(list.path) : "";
  const std::size_t start = text.find_first_not_of(" \t\r\n[");
  if (start != std::string::npos && text[start] == '{') return read_json_manifest(list, text);
  if (!list.column.empty()) {
    throw InputError("{} has no columns; remove column from its entry", list.path);
  }
  if (is_json) return paths_in_json(text, list.path);
  return extension == ".scp" ? read_kaldi_script(list) : paths_in_lines(list.path);
}

/// SpeechBrain's paths start with "$data_root/" or "{data_root}/", which stands for `root`.
std::string without_variable(const std::string& path, const Source& list, const Path& folder) {
  const std::size_t slash = path.find('/');
  if (slash == std::string::npos || (path[0] != '$' && path[0] != '{')) return path;
  const std::string variable = path.substr(0, slash);
  std::error_code ignored;
  if (exists(folder / variable, ignored)) return path;
  if (!list.root.empty()) return path.substr(slash + 1);
  throw InputError("the paths in {} start with {}; set root, in its entry, to that folder",
                   list.path, variable);
}

/// With its last slash.
std::size_t shared_folder_length(const std::vector<ListedFile>& files) {
  std::string_view start = files.front().path;
  for (const ListedFile& file : files) {
    start = start.substr(0, std::ranges::mismatch(start, file.path).in1 - start.begin());
  }
  return start.rfind('/') + 1;
}

void give_names(std::vector<ListedFile>& files) {
  const std::size_t shared = shared_folder_length(files);
  for (ListedFile& file : files) {
    const bool has_id = !file.name.empty();
    if (!has_id) file.name = file.path.substr(shared);
    if (!has_id && !file.segment) continue;
    if (!has_id) file.name = fmt::format("{}@{}", file.stem(), file.segment->start);
    // Without one, a dot in the id would pass for it.
    const std::string_view extension = extension_in(file.path);
    file.name += extension.empty() ? ".wav" : extension;
  }
}

}  // namespace

std::string lower_extension(const Path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool is_list_file(const Path& path) {
  constexpr std::array kExtensions{".txt", ".lst",  ".list",  ".csv",
                                   ".tsv", ".json", ".jsonl", ".scp"};
  return std::ranges::count(kExtensions, lower_extension(path)) > 0;
}

std::vector<ListedFile> read_list_file(const Source& list) {
  std::vector<ListedFile> files = files_as_written(list);
  if (files.empty()) return files;
  const Path folder = list.root.empty() ? absolute(Path(list.path)).parent_path() : Path(list.root);
  const std::string start = (folder / "").lexically_normal();
  DiskNames disk;
  for (ListedFile& file : files) {
    if (!file.path.starts_with('/')) {
      file.path = normal_path(start + without_variable(file.path, list, folder));
    }
    file.path = disk.find(std::move(file.path));
    beat();
  }
  give_names(files);
  return files;
}

}  // namespace tutti::data
