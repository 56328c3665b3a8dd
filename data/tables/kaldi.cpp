#include "data/tables/kaldi.h"

#include <absl/strings/str_split.h>

#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "data/tables/listing_text.h"
#include "data/tables/manifest.h"
#include "data/tables/segment_columns.h"

namespace tutti::data {
namespace {

void add_id(const std::string& id, std::unordered_set<std::string>& seen) {
  if (!is_usable_id(id)) {
    throw InputError(R"(the id "{}" is not UTF-8, or would lead out of a folder; change it)", id);
  }
  if (!seen.insert(id).second) throw InputError(R"(the id "{}" stands above too; remove one)", id);
}

std::string script_path(std::string_view rest) {
  if (rest.starts_with('|') || rest.ends_with('|') || rest == "-") {
    throw InputError(
        "this is a command or a pipe, and tutti never runs one; write the audio file's own path. "
        "FLAC, MP3 and uncompressed SPHERE need no converting, nor does another rate");
  }
  if (rest.find(".ark:") != std::string_view::npos) {
    throw InputError("this is a place in an archive; list audio files instead");
  }
  return written_path(std::string(rest));
}

std::vector<ListedFile> kaldi_segments(const Path& list, const Source& script,
                                       const std::vector<ListedFile>& recordings) {
  std::unordered_map<std::string_view, const ListedFile*> by_id;
  for (const ListedFile& file : recordings) by_id.emplace(file.name, &file);
  const TimeUnit unit = script.time_unit == TimeUnit::Unknown ? TimeUnit::Second : script.time_unit;
  std::vector<ListedFile> files;
  std::unordered_set<std::string> seen;
  for_each_line(read_listing_text(list), list, [&](std::string_view line) {
    const std::string text(line);
    const Cells words = absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    if (words.size() != 4) {
      throw InputError("a line needs four words: its id, that of a recording, a start and a stop");
    }
    add_id(words[0], seen);
    const auto recording = by_id.find(words[1]);
    if (recording == by_id.end()) {
      throw InputError(
          R"({} has no recording "{}"; add it, or if its files are cut already, set segments = )"
          "false in its entry",
          script.path, words[1]);
    }
    files.push_back({.path = recording->second->path,
                     .name = words[0],
                     .segment = segment_between(read_time(words[2]), read_time(words[3]), unit)});
  });
  return files;
}

}  // namespace

std::vector<ListedFile> read_kaldi_script(const Source& source) {
  std::vector<ListedFile> files;
  std::unordered_set<std::string> seen;
  for_each_line(read_listing_text(source.path), source.path, [&](std::string_view line) {
    const std::size_t gap = line.find_first_of(" \t");
    if (gap == std::string_view::npos) {
      throw InputError("a line needs an id and a path; a list of paths alone ends in .txt");
    }
    const std::string id(line.substr(0, gap));
    add_id(id, seen);
    files.push_back({script_path(line.substr(line.find_first_not_of(" \t", gap))), id});
  });
  const Path segments = Path(source.path).replace_filename("segments");
  if (!source.segments || !is_regular_file(segments)) return files;
  return kaldi_segments(segments, source, files);
}

}  // namespace tutti::data
