#include "data/corpus/listed_file.h"

#include <algorithm>

#include "core/error.h"

namespace tutti::data {

Range ListedSegment::frames_in(const std::string& path, Index frames, Index rate) const {
  // Times are rounded, and Kaldi's own tools allow as much.
  constexpr double kMaxOvershootSeconds = 0.5;
  const auto hertz = static_cast<double>(rate);
  const auto length = static_cast<double>(frames);
  const bool counted = unit == TimeUnit::Sample;
  const double per_second = unit == TimeUnit::Millisecond ? 1000 : 1;
  const double scale = counted ? 1 : hertz / per_second;
  if (counted && (start != std::floor(start) || stop != std::floor(stop))) {
    throw InputError("the segment of {} from {} to {} is not in whole samples; correct time_unit",
                     path, start, stop);
  }
  if (stated_seconds > 0 &&
      std::abs((stop - start) / hertz - stated_seconds) > 0.051 + 0.01 * stated_seconds) {
    throw InputError(
        "the segment of {} has {} samples in {} s, but the file's rate is {} Hz; was it resampled? "
        R"(If the samples are right, set time_unit = "samples" in its entry)",
        path, stop - start, stated_seconds, rate);
  }
  const double first = std::round(start * scale);
  const double end = std::isinf(stop) ? length : std::round(stop * scale);
  if (first >= std::min(end, length) || end > length + kMaxOvershootSeconds * hertz) {
    const char* units = per_second == 1 ? "seconds" : "milliseconds";
    throw InputError(
        "{} has no segment from {} to {} {}: it has {} samples, or {:.3f} s. Correct the row; or "
        "in its entry set time_unit, or segments = false if the files are cut already",
        path, start, stop, counted ? "samples" : units, frames, length / hertz);
  }
  return {static_cast<Index>(first), static_cast<Index>(std::min(end, length) - first)};
}

std::string ListedFile::stem() const {
  return name.substr(0, name.size() - extension_in(name).size());
}

std::string_view extension_in(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const std::size_t dot = file.rfind('.');
  return dot == std::string_view::npos || dot == 0 || file == ".." ? "" : file.substr(dot);
}

}  // namespace tutti::data
