// The event files of a run. Each invocation starts its own, since a running TensorBoard does not
// read any part of a file twice.
#pragma once

#include <fstream>

#include "report/samples/gallery.h"
#include "run/run_files.h"

namespace tutti::report {

class EventFolder {
 public:
  /// Cuts off what came after `step`, and adds the rows of the log that the files lack.
  EventFolder(const run::RunFiles& files, Index step);

  void add(const Json& row);
  void add(const Gallery& gallery);

  /// Of the latest gallery in any of the files; or 0.
  Index media_step() const { return media_step_; }

 private:
  void cut(const Path& path, Index step);
  void append(const std::string& records);

  Path path_;
  std::ofstream file_;
  Index scalar_step_ = 0;
  Index media_step_ = 0;
};

}  // namespace tutti::report
