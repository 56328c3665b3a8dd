#include "data/tables/segment_columns.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace tutti::data {
namespace {

constexpr const char* kOrWholeFiles = "or set segments = false in its entry, to take whole files";

/// Empty unless `name` is one of `words`, with at most a unit after it: "start_ms", "End time (s)".
std::optional<TimeUnit> unit_in_name(const std::string& name,
                                     std::initializer_list<std::string_view> words) {
  constexpr std::array<std::pair<std::string_view, TimeUnit>, 10> kUnits{{
      {"", TimeUnit::Unknown},
      {"frame", TimeUnit::Unknown},
      {"frames", TimeUnit::Unknown},
      {"s", TimeUnit::Second},
      {"sec", TimeUnit::Second},
      {"secs", TimeUnit::Second},
      {"seconds", TimeUnit::Second},
      {"ms", TimeUnit::Millisecond},
      {"sample", TimeUnit::Sample},
      {"samples", TimeUnit::Sample},
  }};
  std::string plain = folded_name(name);
  std::erase_if(plain, [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
  if (plain.starts_with("segment")) plain.erase(0, 7);
  for (const std::string_view word : words) {
    if (!plain.starts_with(word)) continue;
    std::string_view rest = plain;
    rest.remove_prefix(word.size());
    if (rest.starts_with("time")) rest.remove_prefix(4);
    for (const auto& [ending, unit] : kUnits) {
      if (rest == ending) return unit;
    }
  }
  return std::nullopt;
}

std::optional<double> time_value(std::string cell) {
  // A decimal comma, where it cannot be one that marks thousands.
  const std::size_t comma = cell.find(',');
  if (comma != std::string::npos && (cell.size() - comma != 4 || cell.starts_with("0,"))) {
    cell[comma] = '.';
  }
  double value = 0;
  const char* end = cell.data() + cell.size();
  const std::from_chars_result result = std::from_chars(cell.data(), end, value);
  constexpr double kMaxTime = 1e15;
  const bool good = result.ec == std::errc() && result.ptr == end && std::abs(value) < kMaxTime;
  return good ? std::optional(value) : std::nullopt;
}

/// Milliseconds would give 1000 to the second. The file's own rate is checked when it is open.
bool counts_samples(const ListedSegment& segment) {
  constexpr double kLowestRate = 2000;
  return segment.stated_seconds > 0 &&
         segment.stop - segment.start >= kLowestRate * segment.stated_seconds;
}

/// As when points mark thousands. A longer duration may be that of the whole recording.
bool too_long_for_seconds(const ListedFile& file) {
  const ListedSegment segment = file.segment.value_or(ListedSegment());
  return segment.stated_seconds > 0 && std::isfinite(segment.stop) &&
         segment.stop - segment.start > 2 * segment.stated_seconds;
}

}  // namespace

double read_time(const std::string& cell) {
  if (const std::optional<double> value = time_value(cell)) return *value;
  throw InputError(R"("{}" is not a time; write a plain number such as 1200 or 1.25, {})",
                   valid_utf8(cell.substr(0, 100)), kOrWholeFiles);
}

ListedSegment segment_between(double start, double stop, TimeUnit unit) {
  if (stop == -1) stop = INFINITY;
  if (start < 0 || stop <= start) {
    throw InputError(
        "the segment from {} to {} is empty, or starts before its file; correct it, {}", start,
        stop, kOrWholeFiles);
  }
  return {start, stop, unit};
}

void SegmentColumns::take_header(const Cells& header) {
  const auto find = [&](std::initializer_list<std::string_view> words, bool only_one) {
    Column found;
    for (Index i = 0; i < std::ssize(header); ++i) {
      const std::optional<TimeUnit> unit = unit_in_name(header[i], words);
      if (!unit) continue;
      if (found.place < 0) {
        found = {i, *unit};
      } else if (only_one) {
        throw InputError(R"(both "{}" and "{}" could be the {} of a segment; rename one, {})",
                         header[found.place], header[i], *words.begin(), kOrWholeFiles);
      }
    }
    return found;
  };
  start_ = find({"start", "begin", "offset", "onset"}, true);
  stop_ = find({"stop", "end"}, true);
  duration_ = find({"duration", "dur", "length"}, stop_.place < 0 && start_.place >= 0);
  const Column& end = stop_.place >= 0 ? stop_ : duration_;
  unit_ = TimeUnit::Unknown;
  if (start_.place < 0 && stop_.place < 0) return;
  has_segments_ = true;
  if (end.place < 0) {
    throw InputError(R"(there is "{}", but no "stop" or "duration"; add one, {})",
                     header[start_.place], kOrWholeFiles);
  }
  if (start_.place < 0 || start_.unit == end.unit) {
    unit_ = end.unit;
  } else if (start_.unit != TimeUnit::Unknown && end.unit != TimeUnit::Unknown) {
    throw InputError(R"("{}" and "{}" differ in their unit; convert one, {})", header[start_.place],
                     header[end.place], kOrWholeFiles);
  }
}

double SegmentColumns::time_in(const Column& column, const Cells& row) {
  const std::string& cell = row[column.place];
  const double value = read_time(cell);
  has_decimals_ =
      has_decimals_ || value != std::floor(value) || cell.find_first_of(".,") != std::string::npos;
  return value;
}

ListedSegment SegmentColumns::take_row(const Cells& row) {
  const double stated = duration_.filled_in(row) ? time_value(row[duration_.place]).value_or(0) : 0;
  // Among lines of JSON, one without an offset starts at 0.
  if (start_.place < 0 && stop_.place < 0) return {0, stated > 0 ? stated : INFINITY};
  const Column& end = stop_.place >= 0 ? stop_ : duration_;
  if (!start_.filled_in(row) && !end.filled_in(row)) return {};
  if (start_.place >= 0 && start_.filled_in(row) != end.filled_in(row)) {
    throw InputError(
        "the row has only one end of its segment; fill in both, with 0 for the file's start or -1 "
        "for its end");
  }
  const double start = start_.place >= 0 ? time_in(start_, row) : 0;
  const double last = time_in(end, row);
  const bool is_stop = stop_.place >= 0 || last < 0;
  ListedSegment segment = segment_between(start, is_stop ? last : start + last, unit_);
  if (stop_.place >= 0) segment.stated_seconds = stated;
  return segment;
}

void SegmentColumns::finish(std::vector<ListedFile>& files, TimeUnit given) const {
  if (!has_segments_) {
    for (ListedFile& file : files) file.segment.reset();
    return;
  }
  const bool in_samples =
      given == TimeUnit::Unknown && std::ranges::all_of(files, [](const ListedFile& file) {
        return file.segment && counts_samples(*file.segment);
      });
  const bool in_seconds = has_decimals_ && std::ranges::none_of(files, too_long_for_seconds);
  TimeUnit shown = in_seconds ? TimeUnit::Second : TimeUnit::Unknown;
  if (in_samples) shown = TimeUnit::Sample;
  for (ListedFile& file : files) {
    if (!file.segment) continue;
    ListedSegment& segment = *file.segment;
    if (!in_samples || std::isinf(segment.stop)) segment.stated_seconds = 0;
    if (given != TimeUnit::Unknown) segment.unit = given;
    if (segment.unit == TimeUnit::Unknown) segment.unit = shown;
    if (segment.unit != TimeUnit::Unknown) continue;
    throw InputError(
        R"(it has segments, but their unit is unclear; in its entry, set time_unit to )"
        R"("samples", "seconds" or "milliseconds", or name the columns as in "start_sample")");
  }
}

}  // namespace tutti::data
