#include "data/corpus/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/audio/io/audio_file.h"
#include "data/audio/io/audio_writer.h"
#include "data/audio/io/ffmpeg.h"
#include "data/corpus/list_file.h"
#include "data/image/io/image_file.h"

namespace tutti::data {
namespace {

namespace fs = std::filesystem;

using Wanted = std::function<bool(const Path&)>;

/// Hidden, or made by a system for its own use.
bool is_clutter(const std::string& name) {
  constexpr std::array kSystemFolders{"__MACOSX", "@eaDir", "$RECYCLE.BIN",
                                      "System Volume Information", "lost+found"};
  return name.starts_with('.') || std::ranges::count(kSystemFolders, name) > 0;
}

bool lies_within(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// Follows links to folders, unless they lead back to where the walk has come through.
class Walk {
 public:
  /// With `once`, it also leaves out links to folders that it reaches anyway.
  Walk(const Path& root, Wanted wanted, bool once) : wanted_(std::move(wanted)), once_(once) {
    enter(root);
  }

  std::vector<Path> found;

 private:
  void enter(const Path& folder) {
    std::error_code error;
    const fs::directory_iterator entries(folder.empty() ? "." : folder, error);
    check_system_error(folder, error.value());
    if (error) throw InputError("cannot read the folder {}: {}", folder.string(), error.message());
    above_.push_back(fs::canonical(folder.empty() ? "." : folder));
    for (const fs::directory_entry& entry : entries) {
      beat();
      const Path name = entry.path().filename();
      if (is_clutter(name)) continue;
      if (entry.is_directory(error)) {
        if (!entry.is_symlink() || leads_on(fs::canonical(entry))) enter(folder / name);
      } else if (error != std::errc::too_many_symbolic_link_levels && wanted_(name)) {
        found.push_back(folder / name);
      } else if (error == std::errc::no_such_file_or_directory && !name.has_extension()) {
        warn(printable(fmt::format("the link {} leads nowhere; is a disk not mounted?",
                                   (folder / name).string())));
      }
    }
    above_.pop_back();
  }

  bool leads_on(const Path& target) const {
    return std::ranges::none_of(above_, [&](const Path& folder) {
      if (lies_within(folder, target)) return true;
      return once_ && lies_within(target, folder) &&
             std::ranges::none_of(target.lexically_relative(folder), is_clutter);
    });
  }

  Wanted wanted_;
  bool once_;
  /// Their real paths.
  std::vector<Path> above_;
};

/// `**` stands for any number of folders. A pattern that matches a folder takes all below it.
bool matches(Path::iterator pattern, Path::iterator pattern_end, Path::iterator name,
             Path::iterator name_end) {
  if (pattern == pattern_end || pattern->empty()) return true;
  if (name == name_end) return false;
  if (*pattern == "**") {
    while (std::next(pattern) != pattern_end && *std::next(pattern) == "**") ++pattern;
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

Found glob(const Path& source, const Wanted& wanted) {
  // The part that exists is taken literally, so folders may have brackets in their names.
  Found found{source};
  while (!found.base.empty() && !fs::is_directory(found.base))
    found.base = found.base.parent_path();
  const Path pattern = source.lexically_relative(found.base);
  if (pattern.native().find_first_of("*?[") == std::string::npos) {
    throw InputError("{} does not exist", source.string());
  }
  found.files = Walk(found.base, wanted, false).found;
  std::erase_if(found.files, [&](const Path& file) {
    const Path name = file.lexically_relative(found.base);
    const Path lower = Path(name).replace_extension(lower_extension(name));
    return !matches(pattern.begin(), pattern.end(), name.begin(), name.end()) &&
           !matches(pattern.begin(), pattern.end(), lower.begin(), lower.end());
  });
  return found;
}

std::vector<ListedFile> files_on_disk(const Path& source, const Wanted& wanted) {
  Found found{source.parent_path(), {source}};
  if (fs::is_directory(source)) found = {source, Walk(source, wanted, true).found};
  if (!fs::exists(source)) found = glob(source, wanted);
  std::vector<ListedFile> files;
  files.reserve(found.files.size());
  for (const Path& file : found.files) files.push_back({file, file.lexically_relative(found.base)});
  return files;
}

bool names_a_list(const Path& source) {
  return is_list_file(source) && fs::exists(source) && !fs::is_directory(source);
}

std::vector<ListedFile> find_files(const Source& source, const Wanted& wanted,
                                   std::string_view kind) {
  const bool listed = names_a_list(source.path);
  std::vector<ListedFile> files =
      listed ? read_list_file(source) : files_on_disk(source.path, wanted);
  if (files.empty()) throw InputError("found no {} files in {}", kind, source.path);
  if (!listed && !(source.column + source.root).empty()) {
    throw InputError("{} is not a list or a table, so column and root do not apply", source.path);
  }
  std::ranges::stable_sort(files, {}, &ListedFile::name);
  return files;
}

bool is_recording(const Path& name) {
  return has_audio_extension(name) || media_container_named(name) != nullptr;
}

std::vector<ListedFile> as_corpus(std::vector<ListedFile> files, const Source& source) {
  const auto is_there = [](const ListedFile& file) {
    std::error_code unknown;
    return fs::exists(file.path, unknown) || unknown;
  };
  if (names_a_list(source.path) && std::ranges::none_of(files, is_there)) {
    throw InputError(
        "none of the files in {} exists, such as {}; if its paths start from another folder, set "
        "root to that, in an entry {{ path = ..., root = ... }}",
        source.path, files.front().path);
  }
  for (ListedFile& file : files) file.name = composed(file.name);
  if (!std::ranges::is_sorted(files, {}, &ListedFile::name)) {
    std::ranges::stable_sort(files, {}, &ListedFile::name);
  }
  return files;
}

}  // namespace

std::vector<ListedFile> list_images(const Path& source) {
  return find_files({.path = source, .segments = false}, has_image_extension, "image");
}

std::vector<ListedFile> list_recordings(const Path& source) {
  return find_files({.path = source, .segments = false}, is_recording, "audio");
}

std::vector<ListedFile> list_corpus_images(const Source& source) {
  Source whole = source;
  whole.segments = false;
  return as_corpus(find_files(whole, has_image_extension, "image"), source);
}

std::vector<ListedFile> list_corpus_audio(const Source& source) {
  std::vector<ListedFile> files = as_corpus(find_files(source, is_recording, "audio"), source);
  const auto is_media = [](const ListedFile& file) {
    return media_container_named(file.name) != nullptr;
  };
  if (fs::is_regular_file(source.path) || std::ranges::none_of(files, is_media)) return files;
  std::set<std::string> converted;
  for (const ListedFile& file : files) {
    if (!is_media(file)) converted.insert(file.stem());
  }
  std::erase_if(files, [&](const ListedFile& file) {
    return is_media(file) && converted.contains(file.stem());
  });
  return files;
}

}  // namespace tutti::data
