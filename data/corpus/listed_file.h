// What a recipe names, and one file of those that are found there.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/index.h"

namespace tutti::data {

enum class TimeUnit { Unknown, Sample, Second, Millisecond };

struct Source {
  /// A folder, a glob, a list file or one file. The rest applies only to lists.
  std::string path;
  /// Where empty, the one column that has a usual name.
  std::string column;
  /// Where relative paths start; where empty, the list's folder.
  std::string root;
  TimeUnit time_unit = TimeUnit::Unknown;
  /// False takes whole files, whatever parts of them the list names.
  bool segments = true;
};

/// The part of a recording that a list names.
struct ListedSegment {
  double start = 0;
  double stop = INFINITY;
  TimeUnit unit = TimeUnit::Unknown;
  /// Where the list has this beside a count of samples, it tells their rate. Otherwise 0.
  double stated_seconds = 0;

  /// Throws an InputError unless it lies in that file.
  Range frames_in(const std::string& path, Index frames, Index rate) const;
};

struct ListedFile {
  std::string path;
  /// Relative to the folder, to the fixed start of the pattern, or to what a list's files share; or
  /// an id with the file's extension.
  std::string name;
  /// Which entry it comes from, where a caller joins several.
  Index entry = 0;
  /// In a manifest with columns, from 1.
  Index row = 0;
  std::optional<ListedSegment> segment;

  /// The name without its extension, by which files are paired and split.
  std::string stem() const;
};

/// With its dot, as `Path::extension` gives it.
std::string_view extension_in(std::string_view path);

}  // namespace tutti::data
