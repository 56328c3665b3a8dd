#include "data/corpus/list_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "data/corpus/diagnostics.h"
#include "data/tables/path_table.h"

namespace tutti::data {
namespace {

std::vector<Path> paths_in_lines(const Path& list) {
  std::string text = read_listing_text(list);
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(std::move(text));
  std::vector<Path> paths;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    line.erase(line.find_last_not_of(" \t") + 1);
    if (line.starts_with('#')) continue;
    // As "Copy as path" and `ls` give them.
    const bool quoted =
        line.size() > 2 && line.front() == line.back() && (line[0] == '"' || line[0] == '\'');
    try {
      paths.push_back(written_path(quoted ? line.substr(1, line.size() - 2) : line));
    } catch (const InputError& error) {
      throw InputError("{}: {}", list.string(), error.what());
    }
  }
  return paths;
}

std::vector<Path> paths_in_table(const Path& list) {
  const WantedColumn column = path_column("", "");
  std::vector<Path> paths;
  std::vector<std::string> problems;
  read_rows(
      list, {&column, 1}, [&](const auto& cells) { paths.push_back(written_path(cells[0])); },
      problems);
  refuse_problems(problems);
  return paths;
}

/// The Demucs denoiser's lists. Their counts of frames are not needed, since each file is read.
std::vector<Path> paths_in_json(const Path& list) {
  using Json = nlohmann::json;
  std::vector<Path> paths;
  std::size_t rows = 0;
  // It keeps the paths as they pass, and nothing else.
  const auto take = [&](int depth, Json::parse_event_t event, const Json& value) {
    const bool is_value = event == Json::parse_event_t::value;
    const bool fits = is_value ? depth == 2 && (value.is_string() || value.is_number())
                               : depth < 2 && event != Json::parse_event_t::object_start;
    const bool row_ends = depth == 1 && event == Json::parse_event_t::array_end;
    if (!fits || (row_ends && ++rows != paths.size())) {
      throw InputError("{} must be a JSON list of [path, frames]", list.string());
    }
    if (is_value && value.is_string()) paths.push_back(written_path(value.get<std::string>()));
    return event == Json::parse_event_t::array_start;
  };
  try {
    std::ignore = Json::parse(read_listing_text(list), take);
  } catch (const Json::exception& error) {
    throw InputError("{} must be a JSON list of [path, frames]: {}", list.string(), error.what());
  }
  return paths;
}

}  // namespace

std::string lower_extension(const Path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool is_list_file(const Path& path) {
  constexpr std::array kExtensions{".txt", ".lst", ".list", ".csv", ".tsv", ".json"};
  return std::ranges::count(kExtensions, lower_extension(path)) > 0;
}

std::vector<Path> read_list_file(const Path& list) {
  const std::string extension = lower_extension(list);
  if (extension == ".json") return paths_in_json(list);
  return extension == ".csv" || extension == ".tsv" ? paths_in_table(list) : paths_in_lines(list);
}

}  // namespace tutti::data
