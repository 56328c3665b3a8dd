#include "core/resources.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace tutti {
namespace {

/// The number at that place in a file; 0 for "max", -1 and a file that is not there.
Index number_in_file(const Path& path, int place = 0) {
  std::ifstream file(path);
  Index number = 0;
  for (int i = 0; i <= place; ++i) file >> number;
  return file ? std::max<Index>(number, 0) : 0;
}

void tighten(std::optional<Index>& limit, Index value) {
  if (value > 0) limit = std::min(limit.value_or(value), value);
}

void read_group(const Path& group, GroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"})
    tighten(limits.memory_bytes, number_in_file(group / name));
  const auto add_quota = [&](Index quota, Index period) {
    if (period > 0) tighten(limits.cores, ceil_div(quota, period));
  };
  add_quota(number_in_file(group / "cpu.max"), number_in_file(group / "cpu.max", 1));
  add_quota(number_in_file(group / "cpu.cfs_quota_us"),
            number_in_file(group / "cpu.cfs_period_us"));
}

const GroupLimits& own_limits() {
  static const GroupLimits limits = read_group_limits();
  return limits;
}

}  // namespace

GroupLimits read_group_limits(const Path& root) {
  GroupLimits limits;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    // A container may see its own group at the top, and none of those on the path.
    Path group = root / "sys/fs/cgroup" / controllers;
    read_group(group, limits);
    for (const Path& name : Path(path).relative_path()) read_group(group /= name, limits);
  }
  return limits;
}

int available_cores() {
  cpu_set_t set;
  const int cores = ::sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
  return static_cast<int>(std::min<Index>(cores, own_limits().cores.value_or(cores)));
}

Index available_memory() {
  const Index installed = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return std::min(installed, own_limits().memory_bytes.value_or(installed));
}

Index resident_memory() { return number_in_file("/proc/self/statm", 1) * ::sysconf(_SC_PAGESIZE); }

}  // namespace tutti
