#include "core/resources.h"

#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(GroupLimits, AreTheTightestAlongThePathOfVersionTwo) {
  const ScratchFolder root;
  EXPECT_FALSE(read_group_limits(root.path()).memory_bytes);
  root.write("proc/self/cgroup", "0::/slurm/job_7/step_0\n"s);
  root.write("sys/fs/cgroup/slurm/memory.max", "9000\n"s);
  root.write("sys/fs/cgroup/slurm/job_7/memory.max", "4096\n"s);
  root.write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"s);
  root.write("sys/fs/cgroup/slurm/job_7/cpu.max", "max 100000\n"s);
  EXPECT_EQ(read_group_limits(root.path()).memory_bytes, 4096);
  EXPECT_FALSE(read_group_limits(root.path()).cores);
  root.write("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n"s);
  EXPECT_EQ(read_group_limits(root.path()).cores, 3);
}

TEST(GroupLimits, AreFoundWhereAContainerOfVersionOneSeesOnlyItsOwnGroup) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n0::/\n"s);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n"s);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"s);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"s);
  EXPECT_EQ(read_group_limits(root.path()).memory_bytes, 536870912);
  EXPECT_FALSE(read_group_limits(root.path()).cores);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"s);
  EXPECT_EQ(read_group_limits(root.path()).cores, 2);
}

}  // namespace
}  // namespace tutti::test
