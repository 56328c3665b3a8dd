// The columns of a manifest that name a part of each recording, and the unit of their numbers.
#pragma once

#include "data/corpus/listed_file.h"
#include "data/tables/path_table.h"

namespace tutti::data {

/// Throws an InputError unless it is one plain number.
double read_time(const std::string& cell);

/// Throws an InputError unless `stop` lies after `start`. A `stop` of -1 is the file's end.
ListedSegment segment_between(double start, double stop, TimeUnit unit);

class SegmentColumns {
 public:
  /// For the rows that follow. Throws an InputError if its columns can be read in two ways.
  void take_header(const Cells& header);
  /// Its unit may be unknown until all rows have been seen.
  ListedSegment take_row(const Cells& row);

  /// Gives the segments their unit; or removes them, if no header had a start or a stop. Throws an
  /// InputError if the unit is unknown, and the rows do not tell it.
  void finish(std::vector<ListedFile>& files, TimeUnit given) const;

 private:
  struct Column {
    /// Negative if there is none.
    Index place = -1;
    /// By its name.
    TimeUnit unit = TimeUnit::Unknown;

    bool filled_in(const Cells& row) const { return place >= 0 && !row[place].empty(); }
  };

  double time_in(const Column& column, const Cells& row);

  Column start_;
  Column stop_;
  Column duration_;
  TimeUnit unit_ = TimeUnit::Unknown;
  bool has_segments_ = false;
  bool has_decimals_ = false;
};

}  // namespace tutti::data
