#include "run/run_files.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Cluster : public testing::Test {
 protected:
  Cluster() { write_ragged_recipe(folder); }

  /// Runs the manual's script until it no longer asks to be requeued, with `srun` as the body of
  /// that command, and counts the starts.
  Index starts(const std::string& srun) const {
    const std::string page = read_file(TUTTI_RECIPES "/../docs/long-runs.md", 1 << 20);
    const std::size_t first = page.find("#!/bin/bash");
    folder.write("job", page.substr(first, page.find("```", first) - first));
    const Finished run =
        run_script(folder, fmt::format(R"(rm -rf runs faults-*; export SLURM_JOB_ID=7 tutti=$0
      srun() {{ {}; }}; scontrol() {{ touch requeued; }}; export -f srun scontrol
      for start in {{1..9}}; do rm -f requeued; start=$start bash job; [[ -e requeued ]] || break; done; echo $start)",
                                       srun));
    return std::stoi(run.out);
  }

  ScratchFolder folder;
};

TEST_F(Cluster, TheScriptRequeuesAfterPausesAndAFewFaultsButNotAfterDivergence) {
  const std::string train = "$tutti train ragged.toml --out runs/denoiser --resume ";
  EXPECT_EQ(starts(train + "--set train.epochs=3 --stop-after $start"), 6);
  EXPECT_EQ(starts("return 3"), 4);
  EXPECT_EQ(starts("return 137"), 4);
  EXPECT_EQ(starts("return 2"), 1);
  EXPECT_EQ(starts(train + "--set optimizer.lr=1e30 --set train.max_refused_steps=1"), 1);
  EXPECT_EQ(RunFiles(folder / "runs/denoiser").read_status()["diverged"], true);
}

TEST_F(Cluster, TheShellOfSrunRunsAloneAndTasksWithoutPmixAreToldOfIt) {
  const std::string train =
      "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 " + tutti_command() + " train ragged.toml --out run";
  if (exists(fixture("").parent_path().parent_path() / "lib/libtutti_mpi_module.so")) {
    EXPECT_TRUE(ended_with(Running(folder, "ASAN_OPTIONS=detect_leaks=0 " + train).finish(), 2,
                           "srun --mpi=pmix"));
    EXPECT_FALSE(exists(folder / "run"));
  }
  EXPECT_TRUE(ended_with(Running(folder, "SLURM_PTY_PORT=40000 " + train).finish(), 0));
  EXPECT_TRUE(exists(folder / "run/best.safetensors"));
}

TEST_F(Cluster, ARunThatCannotFitItsControlGroupIsRefused) {
  folder.write("groups/memory.max", "16777216\n"s);
  folder.write("groups/cpu.max", "100000 100000\n"s);
  folder.write("cgroup", "0::/\n"s);
  const Finished run =
      run_script(folder, R"(unshare -rm mount --bind groups /sys/fs/cgroup || exit 77
    unshare -rm sh -c 'mount --bind groups /sys/fs/cgroup && mount --bind cgroup /proc/$$/cgroup &&
      exec $0 train ragged.toml --device cpu --out run' $0)");
  if (run.status == 77) GTEST_SKIP() << "this user may not mount";
  EXPECT_TRUE(ended_with(run, 1, "cpu has 16.0 MiB of memory"));
  EXPECT_TRUE(contains(run.err, "1 replica for"));
  EXPECT_FALSE(exists(folder / "run"));
}

}  // namespace
}  // namespace tutti::test
