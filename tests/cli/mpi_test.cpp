// Real processes under Open MPI, on this machine alone.
#include <csignal>

#include "run/run_files.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Mpi : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(fixture("").parent_path().parent_path() / "lib/libtutti_mpi_module.so")) {
      GTEST_SKIP() << "this build has no MPI";
    }
    write_ragged_recipe(folder);
    folder.write("rank", R"(echo $$ >pid-$OMPI_COMM_WORLD_RANK; exec "$@")");
  }

  /// MPI's own libraries do not free all that they allocate.
  static std::string launch(const std::string& launcher = "mpirun --mca btl self,vader") {
    return "ASAN_OPTIONS=detect_leaks=0 " + launcher + " --allow-run-as-root --oversubscribe ";
  }
  static std::string program(int ranks, const std::string& arguments) {
    return fmt::format("-n {} sh rank {} {}", ranks, tutti_command(), arguments);
  }
  Finished train(int ranks, const std::string& arguments) const {
    return Running(folder, launch() + program(ranks, "train ragged.toml --out run " + arguments))
        .finish();
  }

  testing::AssertionResult equals_one_process() const {
    const Finished run = run_tutti(folder, "train ragged.toml --replicas 1 --out alone");
    return run.status == 0 ? same_results(folder, "alone", "run") : ended_with(run, 0);
  }

  /// Sends `signal` to one rank of three, once training is under way.
  Finished disturb(int rank, int signal, const std::string& options = "") const {
    remove_all(folder / "run");
    Running job(folder, launch() + options +
                            program(3,
                                    "train ragged.toml --out run --set train.epochs=1e6 "
                                    "--set train.timeout_seconds=5"));
    if (job.wait_until([&] { return !text_if_any(folder / "run/metrics.jsonl").empty(); })) {
      ::kill(std::stoi(folder.read(fmt::format("pid-{}", rank))), signal);
    }
    return job.finish();
  }

  std::string status() const {
    return nlohmann::json::parse(folder.read("run/run.json"))["status"];
  }

  ScratchFolder folder;
};

TEST_F(Mpi, ThreeProcessesGiveOneProcesssFilesAlsoAcrossAResume) {
  ASSERT_TRUE(ended_with(train(2, "--stop-after 1"), 75, "2 replicas over MPI"));
  const Finished run = train(3, "--resume --json");
  ASSERT_TRUE(ended_with(run, 0, "3 replicas over MPI"));
  EXPECT_EQ(run.json()["step"], 4);
  EXPECT_EQ(run.err.find("device:"), run.err.rfind("device:"));
  EXPECT_TRUE(equals_one_process());
  EXPECT_TRUE(ended_with(train(2, "--resume"), 0, "already finished"));
}

TEST_F(Mpi, AlsoWithADiscriminatorAndAnExternalMonitor) {
  write_adversarial_recipe(folder);
  const std::string run =
      "train adversarial.toml --resume --external 'sum=sh -c \"cksum <$0\" {estimate}' "
      "--set train.monitor=valid.sum --out ";
  ASSERT_TRUE(ended_with(run_tutti(folder, run + "alone --replicas 1"), 0));
  ASSERT_TRUE(
      ended_with(Running(folder, launch() + program(2, run + "run --stop-after 2")).finish(), 75));
  ASSERT_TRUE(ended_with(Running(folder, launch() + program(3, run + "run")).finish(), 0));
  EXPECT_TRUE(same_results(folder, "alone", "run"));
}

TEST_F(Mpi, AndSoDoTwoHosts) {
  if (Running(folder, "unshare -Urnmu /sbin/ip link add one type veth peer name two")
          .finish()
          .status != 0) {
    GTEST_SKIP() << "this user may not make network namespaces";
  }
  const std::string launcher = "'" + fixture("two-hosts").string() + "'";
  const Finished doctor = Running(folder, launch(launcher) + program(3, "doctor --json")).finish();
  ASSERT_TRUE(ended_with(doctor, 0));
  EXPECT_EQ(doctor.json()["devices"][0]["host"], "near");
  EXPECT_EQ(doctor.json()["devices"][2]["host"], "far");
  ASSERT_TRUE(ended_with(
      Running(folder, launch(launcher) + program(3, "train ragged.toml --out run")).finish(), 0));
  EXPECT_TRUE(equals_one_process());
}

TEST_F(Mpi, AFrozenRankEndsTheJobWithItsName) {
  const Finished run = disturb(2, SIGSTOP);
  EXPECT_TRUE(ended_with(run, 3, "error: replica 2 ("));
  EXPECT_TRUE(contains(run.err, "is dead, frozen or cut off: it has not answered for 5 s"));
  EXPECT_TRUE(contains(run.err, "waits for it at step "));
  EXPECT_EQ(status(), "failed");
}

TEST_F(Mpi, EvenIfItIsTheOneThatWatchesTheRest) {
  EXPECT_TRUE(ended_with(disturb(0, SIGSTOP), 3, "error: replica 0 ("));
}

TEST_F(Mpi, AKilledRankEndsTheJob) {
  EXPECT_TRUE(ended_with(disturb(1, SIGKILL), 128 + SIGKILL, "rank 1"));
  // Some launchers let the rest run on.
  EXPECT_TRUE(contains(disturb(1, SIGKILL, "--enable-recovery ").err, "error: replica 1 ("));
  EXPECT_EQ(status(), "failed");
}

TEST_F(Mpi, ASignalToOneRankPausesThemAll) {
  EXPECT_TRUE(ended_with(disturb(1, SIGUSR1), 75, "saved and paused"));
  EXPECT_EQ(status(), "paused");
}

TEST_F(Mpi, OneRanksFailureIsPrintedOnceAndRecorded) {
  Running job(folder, launch() + program(3,
                                         "train ragged.toml --out run --set train.epochs=1e6 "
                                         "--set data.cache_mb=0 --set train.checkpoint_every=1e9"));
  job.wait_until([&] { return !text_if_any(folder / "run/metrics.jsonl").empty(); });
  // The second validation file is the second rank's.
  Samples spoilt(20);
  spoilt[3] = NAN;
  folder.write("valid/noisy/1.wav", spoilt);
  const Finished run = job.finish();
  EXPECT_TRUE(ended_with(run, 2, "1.wav holds samples that are not finite\nStep "));
  EXPECT_TRUE(contains(run.err, "\nreplica 1 ("));
  EXPECT_FALSE(is_empty(folder / "run/checkpoints"));
  EXPECT_EQ(run.err.find("error:"), run.err.rfind("error:"));
  EXPECT_EQ(status(), "failed");
}

TEST_F(Mpi, EveryRankSkipsTheSameFiles) {
  folder.write("train/noisy/1.wav", Samples{0, NAN});
  rename(folder / "ragged.toml", folder / "base.toml");
  folder.write("ragged.toml", "extends = 'base.toml'\ndata.on_error = 'skip'");
  ASSERT_TRUE(ended_with(train(3, ""), 0, "skipped 1 bad file"));
  EXPECT_TRUE(equals_one_process());
}

TEST_F(Mpi, RanksWithOtherRecipesOrDataAreRefused) {
  const auto beside = [&](const std::string& more) {
    const std::string same = "train ragged.toml --out run ";
    return Running(folder, launch() + program(1, same) + " : " + program(1, same + more)).finish();
  };
  EXPECT_TRUE(ended_with(beside("--set seed=4"), 2, "where seed was 3 and is now 4"));
  copy(folder / "train/noisy", folder / "stale");
  folder.write("stale/2.wav", Samples(90));
  EXPECT_TRUE(
      ended_with(beside("--set data.train.noisy=stale"), 2, "train/noisy/2 has other contents"));
}

}  // namespace
}  // namespace tutti::test
