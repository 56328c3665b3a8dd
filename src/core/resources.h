// The cores and the memory that this process may use. Docker, Kubernetes and SLURM limit both
// through control groups, which the host's own figures do not show.
#pragma once

#include <optional>

#include "core/files.h"

namespace tutti {

struct GroupLimits {
  std::optional<Index> memory_bytes;
  /// A quota of processor time, rounded up.
  std::optional<Index> cores;
};

/// The tightest of the process's groups and those above them, of version 1 or 2. `root` is where
/// /proc and /sys are.
GroupLimits read_group_limits(const Path& root = "/");

int available_cores();
/// All that the process may hold, not what is free.
Index available_memory();
/// What it holds now.
Index resident_memory();

}  // namespace tutti
