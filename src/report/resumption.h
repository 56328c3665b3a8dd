// Decides how `--resume` goes on in a folder, and refuses what would not be the same run.
#pragma once

#include "report/checkpoint_file.h"
#include "report/data_manifest.h"
#include "report/run_files.h"

namespace tutti {

struct Resumption {
  /// There is nothing left to do.
  bool finished = false;
  /// Empty for a fresh start.
  std::optional<Checkpoint> checkpoint;
  /// Of training so far.
  double seconds = 0;
};

/// Changes nothing in the folder.
Resumption find_resumption(const RunFiles& files, const RunDescription& run,
                           const DataManifest& data, const Experiment& experiment);

}  // namespace tutti
