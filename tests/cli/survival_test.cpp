#include <csignal>

#include "run/run_files.h"
#include "support/images.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Survival : public testing::Test {
 protected:
  Survival() { write_ragged_recipe(folder); }

  static std::string endless(const std::string& rest = "") {
    return "exec $0 train ragged.toml --device cpu --out run --set train.epochs=1e6 " + rest;
  }
  bool under_way(Running& run, const std::string& name = "run") const {
    const auto before = text_if_any(folder / name / "metrics.jsonl").size();
    return run.wait_until([&] {
      return exists(folder / name / "best.safetensors") &&
             text_if_any(folder / name / "metrics.jsonl").size() > before;
    });
  }
  /// It is paused, with a checkpoint of its last step.
  testing::AssertionResult is_saved(const std::string& name = "run") const {
    const Json status = RunFiles(folder / name).read_status();
    const Path file =
        folder / name / fmt::format("checkpoints/step-{:08}.safetensors", status.value("step", 0));
    if (status["status"] == "paused" && exists(file)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << status;
  }
  Finished train(const std::string& flags) const {
    return run_tutti(folder, "train ragged.toml --device cpu " + flags);
  }

  ScratchFolder folder;
};

TEST_F(Survival, AClosedStderrEndsNothingAndEachSignalStillSaves) {
  for (const int signal : {SIGINT, SIGHUP}) {
    remove_all(folder / "run");
    Running run(folder, with_tutti(folder, "exec > >(true) 2>&1; wait $!; " + endless("--json")));
    ASSERT_TRUE(under_way(run));
    run.signal(signal);
    EXPECT_EQ(run.finish().status, 75);
    EXPECT_TRUE(is_saved());
  }
}

TEST_F(Survival, UnderNohupAHangUpDoesNothing) {
  Running run(folder, with_tutti(folder, "trap '' HUP; " + endless()));
  ASSERT_TRUE(under_way(run));
  run.signal(SIGHUP);
  for (int row = 0; row < 5; ++row) EXPECT_TRUE(under_way(run));
}

TEST_F(Survival, ClosedDescriptorsLeaveTheLogClean) {
  EXPECT_EQ(run_script(folder, "$0 train ragged.toml --device cpu --out run <&- >&- 2>&-").status,
            0);
  ASSERT_TRUE(ended_with(train("--out open"), 0));
  EXPECT_TRUE(same_results(folder, "open", "run"));
  EXPECT_TRUE(ended_with(run_script(folder, "$0 compare run >&-"), 1, "stdout"));
}

TEST_F(Survival, ResumeRefusesModelsWithoutACheckpoint) {
  ASSERT_TRUE(ended_with(train("--out run --set train.epochs=9 --stop-after 5"), 75));
  remove_all(folder / "run/checkpoints");
  const std::string before = folder.read("run/best.safetensors") + folder.read("run/metrics.jsonl");
  EXPECT_TRUE(ended_with(train("--out run --set train.epochs=9 --resume"), 2, "no checkpoint"));
  EXPECT_EQ(folder.read("run/best.safetensors") + folder.read("run/metrics.jsonl"), before);
}

TEST_F(Survival, ALongerRunKeepsTheAnnealedModel) {
  const std::string flags =
      "--out run --resume --set schedule.type=cosine --set train.validate_every=100 --set "
      "train.epochs=";
  ASSERT_TRUE(ended_with(train(flags + "3"), 0));
  const std::string annealed = folder.read("run/last.safetensors");
  EXPECT_TRUE(
      ended_with(train(flags + "9 --stop-after 8"), 75, "kept as run/last-at-6.safetensors"));
  EXPECT_EQ(folder.read("run/best.safetensors"), annealed);
  EXPECT_TRUE(ended_with(train(flags + "9"), 0));
  EXPECT_EQ(folder.read("run/last-at-6.safetensors"), annealed);
  EXPECT_NE(folder.read("run/last.safetensors"), annealed);
}

TEST_F(Survival, AMovedRunSavesIntoItsFolder) {
  Running run(folder, with_tutti(folder, endless()));
  ASSERT_TRUE(under_way(run));
  rename(folder / "run", folder / "moved");
  ASSERT_TRUE(ended_with(train("--out run"), 0));
  run.signal(SIGTERM);
  EXPECT_TRUE(ended_with(run.finish(), 75));
  EXPECT_TRUE(is_saved("moved"));
  ASSERT_TRUE(ended_with(train("--out alone"), 0));
  EXPECT_TRUE(same_results(folder, "alone", "run"));
}

TEST_F(Survival, ARunWhoseFolderIsDeletedLeavesItsSuccessorAlone) {
  ASSERT_TRUE(ended_with(train("--out alone"), 0));
  for (const char* removal : {"rm -rf run", "find run -mindepth 1 -delete"}) {
    remove_all(folder / "run");
    Running run(
        folder,
        with_tutti(folder,
                   endless("--set train.validate_every=1 --set train.checkpoint_every=1000000")));
    ASSERT_TRUE(under_way(run));
    run.signal(SIGSTOP);
    run_script(folder, removal);
    const Finished successor = train("--out run");
    run.signal(SIGCONT);
    EXPECT_TRUE(ended_with(run.finish(), 1, "has been deleted"));
    EXPECT_TRUE(ended_with(successor, 0));
    EXPECT_TRUE(same_results(folder, "alone", "run"));
    EXPECT_EQ(RunFiles(folder / "run").read_status()["status"], "finished");
  }
}

TEST_F(Survival, DataThatIsRewrittenAtTheSameSizeStopsTheRunButATouchDoesNot) {
  Running run(folder, with_tutti(folder, endless("--set data.cache_mb=0")));
  ASSERT_TRUE(under_way(run));
  run_script(folder, "touch train/*/*");
  for (int row = 0; row < 5; ++row) EXPECT_TRUE(under_way(run));
  run_script(folder,
             "for f in train/clean/*; do printf abc | dd of=$f bs=1 seek=200 conv=notrunc; done");
  const Finished ended = run.finish();
  EXPECT_TRUE(ended_with(ended, 2, "has changed since it was first read"));
  EXPECT_TRUE(contains(ended.err, "is saved"));
}

TEST_F(Survival, AnImageThatIsRewrittenStopsTheRun) {
  write_toy_classes(folder / "images", {.count = 20});
  run_tutti(folder, "init cnn");
  Running run(folder, with_tutti(folder,
                                 "exec $0 train cnn.toml --out run --set data.size=16 --set "
                                 "model.filters=[4] --set train.epochs=1e6 --set data.cache_mb=0"));
  ASSERT_TRUE(under_way(run));
  folder.write("images/class0/0.png", folder.read("images/class1/1.png"));
  EXPECT_TRUE(ended_with(run.finish(), 2, "0.png has changed"));
}

TEST_F(Survival, ALongValidationFileIsScoredAsEvaluateScoresItOnAnyReplicas) {
  folder.write_pairs("long", {Index{8000} * 70, 900});
  const std::string flags =
      " --set train.epochs=1 --set data.valid.clean=long/clean --set data.valid.noisy=long/noisy";
  const Finished run = train("--json --out run --replicas 1" + flags);
  ASSERT_TRUE(ended_with(run, 0));
  const Finished scored = run_tutti(folder, "evaluate run --json --device cpu");
  for (const std::string key : {"loss", "si_sdr", "si_sdr_gain", "lsd"})
    EXPECT_EQ(run.json()["valid." + key], scored.json()[key]) << key;
  ASSERT_TRUE(ended_with(train("--out two --replicas 2" + flags), 0));
  EXPECT_TRUE(same_results(folder, "run", "two"));
}

TEST_F(Survival, TheMemoryFigureHasTheLoadedBatchesButNoLongFile) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory drowns the figure";
#endif

  const auto figure = [&](const std::string& flags) {
    return run_tutti(folder, "check ragged.toml --device cpu --json " + flags)
        .json()["memory_bytes"]
        .get<double>();
  };
  folder.write_pairs("a", {Index{8000} * 40});
  folder.write_pairs("b", {Index{8000} * 400});
  const auto with = [&](const char* name) {
    return figure(fmt::format(
        "--set data.cache_mb=0 --set data.valid.clean={0}/clean --set data.valid.noisy={0}/noisy",
        name));
  };
  EXPECT_NEAR(with("b"), with("a"), 8e6);
  // 1024 examples of two signals, for the step at hand and the two that are loaded ahead.
  const std::string many =
      "--set data.train.clean=b/clean --set data.train.noisy=b/noisy --set data.segment_seconds=1 "
      "--set data.stride_seconds=0.1 --set train.shards=1 ";
  EXPECT_GT(figure(many + "--set train.batch_size=1024 --set train.accumulate=64") -
                figure(many + "--set train.batch_size=16 --set train.accumulate=1"),
            0.9 * 3 * 1024 * 2 * 8000 * 4);
}

}  // namespace
}  // namespace tutti::test
