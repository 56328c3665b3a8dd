// Shows the way through some recordings on stderr: as a bar on a terminal, and anywhere else as a
// plain line each minute.
#pragma once

#include <mutex>

#include "core/duration.h"
#include "core/index.h"

namespace tutti {

/// Any thread may use it.
class FileProgress {
 public:
  /// `seconds` of audio, in all the files.
  FileProgress(Index files, double seconds) : files_(files), seconds_(seconds) {}
  ~FileProgress();
  FileProgress(const FileProgress&) = delete;
  FileProgress& operator=(const FileProgress&) = delete;

  void advance(Index frames, Index rate);
  void file_done();

 private:
  void show();

  Index files_;
  double seconds_;
  std::mutex mutex_;
  Index files_done_ = 0;
  double seconds_done_ = 0;
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace tutti
