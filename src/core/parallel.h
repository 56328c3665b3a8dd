// Spreads work on many files over threads.
#pragma once

#include <functional>

#include "core/index.h"

namespace tutti {

/// Calls `work` for each number below `count`, in any order, and rethrows a failure. The threads
/// share the caller's heartbeat, and there are at least eight, since files make them wait.
void for_each_in_parallel(Index count, const std::function<void(Index)>& work);

}  // namespace tutti
