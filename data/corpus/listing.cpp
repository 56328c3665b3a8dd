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

Found read_list(const Path& list) {
  Found found;
  for (const Path& path : read_list_file(list)) {
    const Path file = fs::absolute(list.parent_path() / path).lexically_normal();
    if (found.files.empty()) found.base = file.parent_path();
    while (*file.lexically_relative(found.base).begin() == "..") {
      found.base = found.base.parent_path();
    }
    found.files.push_back(file);
  }
  return found;
}

Found find_files(const Path& source, const Wanted& wanted) {
  if (fs::is_directory(source)) return {source, Walk(source, wanted, true).found};
  if (!fs::exists(source)) return glob(source, wanted);
  if (is_list_file(source)) return read_list(source);
  return {source.parent_path(), {source}};
}

std::vector<ListedFile> named(const Found& found, const Path& source, std::string_view kind) {
  if (found.files.empty()) throw InputError("found no {} files in {}", kind, source.string());
  std::vector<ListedFile> files;
  files.reserve(found.files.size());
  for (const Path& file : found.files) files.push_back({file, file.lexically_relative(found.base)});
  std::ranges::sort(files, {}, &ListedFile::name);
  return files;
}

}  // namespace

std::vector<ListedFile> list_recordings(const Path& source) {
  const auto wanted = [](const Path& name) {
    return has_audio_extension(name) || media_container_named(name) != nullptr;
  };
  return named(find_files(source, wanted), source, "audio");
}

std::vector<ListedFile> list_audio(const Path& source) {
  std::vector<ListedFile> files = list_recordings(source);
  const auto is_media = [](const ListedFile& file) {
    return media_container_named(file.name) != nullptr;
  };
  if (is_regular_file(source) || std::ranges::none_of(files, is_media)) return files;
  std::set<std::string> converted;
  for (const ListedFile& file : files) {
    if (!is_media(file)) converted.insert(file.stem());
  }
  std::erase_if(files, [&](const ListedFile& file) {
    return is_media(file) && converted.contains(file.stem());
  });
  return files;
}

std::vector<ListedFile> list_images(const Path& source) {
  return named(find_files(source, has_image_extension), source, "image");
}

}  // namespace tutti::data
