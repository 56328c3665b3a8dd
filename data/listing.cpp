#include "data/listing.h"

#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/audio_file.h"
#include "data/audio_writer.h"
#include "data/image_file.h"

namespace tutti {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxListBytes = Index{1} << 30;

using Wanted = bool (*)(const Path&);

/// Visits the entries of a folder that are not hidden.
template <class F>
void for_each_entry(const Path& folder, F visit) {
  std::error_code error;
  const fs::directory_iterator entries(folder.empty() ? "." : folder, error);
  if (error) throw InputError("cannot read the folder {}: {}", folder.string(), error.message());
  for (const fs::directory_entry& entry : entries) {
    beat();
    const Path name = entry.path().filename();
    if (!name.native().starts_with('.')) visit(folder / name, entry.is_directory(error));
  }
}

/// Follows links, except those that lead back to a folder in `above`.
void walk(const Path& folder, Wanted wanted, std::vector<Path>& above, std::vector<Path>& found) {
  const Path real = fs::canonical(folder.empty() ? "." : folder);
  if (std::ranges::count(above, real) > 0) return;
  above.push_back(real);
  for_each_entry(folder, [&](const Path& path, bool is_folder) {
    if (is_folder) {
      walk(path, wanted, above, found);
    } else if (wanted(path)) {
      found.push_back(path);
    }
  });
  above.pop_back();
}

std::vector<Path> files_below(const Path& folder, Wanted wanted) {
  std::vector<Path> above;
  std::vector<Path> found;
  walk(folder, wanted, above, found);
  return found;
}

/// `**` stands for any number of folders. A pattern that matches a folder takes all below it.
bool matches(Path::iterator pattern, Path::iterator pattern_end, Path::iterator name,
             Path::iterator name_end) {
  if (pattern == pattern_end || pattern->empty()) return true;
  if (name == name_end) return false;
  if (*pattern == "**") {
    return matches(std::next(pattern), pattern_end, name, name_end) ||
           matches(pattern, pattern_end, std::next(name), name_end);
  }
  return ::fnmatch(pattern->c_str(), name->c_str(), 0) == 0 &&
         matches(std::next(pattern), pattern_end, std::next(name), name_end);
}

struct Found {
  Path base;
  std::vector<Path> files;
};

Found glob(const Path& source, Wanted wanted) {
  // The part that exists is taken literally, so folders may have brackets in their names.
  Found found{source};
  while (!found.base.empty() && !fs::is_directory(found.base))
    found.base = found.base.parent_path();
  const Path pattern = source.lexically_relative(found.base);
  if (pattern.native().find_first_of("*?[") == std::string::npos) {
    throw InputError("{} does not exist", source.string());
  }
  found.files = files_below(found.base, wanted);
  std::erase_if(found.files, [&](const Path& file) {
    const Path name = file.lexically_relative(found.base);
    return !matches(pattern.begin(), pattern.end(), name.begin(), name.end());
  });
  return found;
}

std::vector<std::string> lines_of(const Path& list) {
  const std::string text = read_file(list, kMaxListBytes);
  std::istringstream lines(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text);
  std::vector<std::string> paths;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.starts_with('#')) paths.push_back(line);
  }
  return paths;
}

/// The Demucs denoiser's lists. Their counts of frames are not needed, since each header is read.
std::vector<std::string> rows_of(const Path& list) {
  using Rows = std::vector<std::pair<std::string, Index>>;
  try {
    const auto rows = nlohmann::json::parse(read_file(list, kMaxListBytes)).get<Rows>();
    std::vector<std::string> paths(rows.size());
    std::ranges::transform(rows, paths.begin(), &Rows::value_type::first);
    return paths;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} must be a JSON list of [path, frames]: {}", list.string(), error.what());
  }
}

Found read_list(const Path& list, const std::vector<std::string>& paths) {
  Found found;
  for (const std::string& path : paths) {
    if (path.find('\0') != std::string::npos) {
      throw InputError("{} is not UTF-8 text; save it as UTF-8", list.string());
    }
    const Path file = fs::absolute(list.parent_path() / path).lexically_normal();
    if (found.files.empty()) found.base = file.parent_path();
    while (*file.lexically_relative(found.base).begin() == "..") {
      found.base = found.base.parent_path();
    }
    found.files.push_back(file);
  }
  return found;
}

Found find_files(const Path& source, Wanted wanted) {
  if (fs::is_directory(source)) return {source, files_below(source, wanted)};
  if (!fs::exists(source)) return glob(source, wanted);
  const Path extension = source.extension();
  if (extension == ".txt" || extension == ".lst" || extension == ".list") {
    return read_list(source, lines_of(source));
  }
  if (extension == ".json") return read_list(source, rows_of(source));
  return {source.parent_path(), {source}};
}

std::vector<ListedFile> list(const Path& source, Wanted wanted, std::string_view kind) {
  const Found found = find_files(source, wanted);
  if (found.files.empty()) throw InputError("found no {} files in {}", kind, source.string());
  std::vector<ListedFile> files;
  files.reserve(found.files.size());
  for (const Path& file : found.files) files.push_back({file, file.lexically_relative(found.base)});
  std::ranges::sort(files, {}, &ListedFile::name);
  return files;
}

}  // namespace

std::vector<ListedFile> list_audio(const Path& source) {
  return list(source, has_audio_extension, "audio");
}

std::vector<ListedFile> list_images(const Path& source) {
  return list(source, has_image_extension, "image");
}

}  // namespace tutti
