// Counts what an audio thread must not do. The program that links this has its own malloc.
#pragma once

#include <functional>

namespace tutti::test {

struct RealTimeFaults {
  /// With the frees.
  int allocations = 0;
  int locks = 0;
};

/// Runs `work` on a thread that has done nothing before.
RealTimeFaults faults_of(const std::function<void()>& work);

}  // namespace tutti::test
