#include <csignal>

#include "core/random.h"
#include "run/run_files.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Resume : public testing::Test {
 protected:
  Resume() {
    write_ragged_recipe(folder);
    folder.write("long.toml", R"(
extends = "ragged.toml"
optimizer.lr = 0.05
schedule = { type = "plateau", factor = 0.8, patience = 0 }
train = { epochs = 10, log_every = 7, validate_every = 3, checkpoint_every = 5, early_stop.patience = 999 }
)");
  }

  static std::string command(const std::string& arguments) {
    return tutti_command() + " train long.toml --device cpu --out run --resume " + arguments;
  }
  Finished resume(const std::string& arguments = "") const {
    return Running(folder, command(arguments)).finish();
  }

  testing::AssertionResult equals_unbroken(const std::string& arguments = "") const {
    const Finished run = run_tutti(folder, "train long.toml --device cpu --out whole " + arguments);
    return run.status == 0 ? same_results(folder, "whole", "run") : ended_with(run, 0);
  }

  std::string status() const {
    const std::string text = text_if_any(folder / "run/run.json");
    return text.empty() ? "" : nlohmann::json::parse(text)["status"];
  }
  Index checkpoints() const {
    return std::distance(std::filesystem::directory_iterator(folder / "run/checkpoints"), {});
  }

  ScratchFolder folder;
};

TEST_F(Resume, AHundredPausesTerminationsAndKillsChangeNothing) {
  const std::string length = "--set train.epochs=600 ";
  Random random(1, "moments");
  for (int invocation = 0; invocation < 100; ++invocation) {
    // However fast the machine, no invocation gets to the end.
    Running run(folder, command(fmt::format("{} --stop-after 1190 --replicas {}", length,
                                            1 + invocation % 5)));
    const auto until_written = [&](const char* name) {
      std::error_code ignored;
      const auto stamp = [&] { return last_write_time(folder / "run" / name, ignored); };
      const auto before = stamp();
      run.wait_until([&] { return stamp() != before; });
    };
    // The random time starts with the process, with its first write, or some way into training.
    const Index phase = random.below(10);
    if (phase > 0) until_written("data.json");
    for (Index write = 3; write < phase; ++write) until_written("metrics.jsonl");
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(25'000)));
    const int signal = std::array{SIGKILL, SIGKILL, SIGTERM, SIGINT, SIGUSR1}[random.below(5)];
    run.signal(signal);
    const Finished ended = run.finish();
    // Before the program's first line, a signal still has its usual effect.
    ASSERT_TRUE(ended.status == 75 ||
                (ended.status == 128 + signal && (signal == SIGKILL || ended.err.empty())))
        << ended.status << ended.err;
    EXPECT_EQ(ended.err.find("warning"), std::string::npos) << ended.err;
  }
  EXPECT_GT(RunFiles(folder / "run").read_log().back()["step"], 100);
  ASSERT_TRUE(ended_with(resume(length), 0, "resuming from"));
  EXPECT_TRUE(equals_unbroken(length));
}

TEST_F(Resume, StopAfterEveryStepInTurnAndThenNothingIsLeftToDo) {
  for (int step = 1; step < 20; ++step) {
    ASSERT_TRUE(ended_with(resume(fmt::format("--stop-after {} --replicas {}", step, 1 + step % 3)),
                           75, fmt::format("paused after step {};", step)));
  }
  EXPECT_EQ(status(), "paused");
  EXPECT_TRUE(ended_with(resume("--stop-after 4"), 75, "paused after step 19"));
  ASSERT_TRUE(ended_with(resume("--stop-after 20"), 0));
  const std::string log = folder.read("run/metrics.jsonl");
  const Finished again = resume("--json");
  EXPECT_TRUE(ended_with(again, 0, "already finished"));
  EXPECT_EQ(again.json()["step"], 20);
  EXPECT_EQ(folder.read("run/metrics.jsonl"), log);
  EXPECT_TRUE(equals_unbroken());
  EXPECT_EQ(checkpoints(), 2);
}

TEST_F(Resume, ATimeLimitPausesAndEverySittingGetsFurther) {
  int invocations = 1;
  while (resume("--time-limit 0.001s").status == 75) ASSERT_LT(++invocations, 30);
  EXPECT_GE(invocations, 20);
  EXPECT_TRUE(equals_unbroken());
  EXPECT_TRUE(ended_with(resume("--time-limit 30"), 2, "with its unit"));
}

TEST_F(Resume, CheckpointsGoByStepsEpochsOrTimeAndAreModelsToo) {
  for (const auto& [every, count] :
       {std::pair("8", 3), {"2 epochs", 5}, {"0.000001 s", 20}, {"30 min", 1}}) {
    remove_all(folder / "run");
    ASSERT_TRUE(ended_with(
        resume(fmt::format("--set train.keep_checkpoints=all --set 'train.checkpoint_every={}'",
                           every)),
        0));
    EXPECT_EQ(checkpoints(), count) << every;
  }
  EXPECT_TRUE(ended_with(
      run_tutti(folder, "enhance run/checkpoints/step-00000020.safetensors valid/noisy --out out"),
      0));
}

TEST_F(Resume, AFinishedRunMadeLongerEqualsOneThatWasThatLong) {
  ASSERT_TRUE(ended_with(resume("--set train.epochs=4"), 0));
  ASSERT_TRUE(ended_with(resume(), 0, "now lasts 20 steps instead of 8"));
  EXPECT_TRUE(equals_unbroken());
  remove_all(folder / "run");
  const std::string cosine = "--set \"schedule={type='cosine'}\" ";
  ASSERT_TRUE(ended_with(resume(cosine + "--stop-after 3"), 75));
  EXPECT_TRUE(ended_with(resume(cosine + "--set train.epochs=11"), 0, "cosine schedule stretches"));
}

TEST_F(Resume, AnEarlyStopKeepsItsPatienceAcrossAPause) {
  const std::string stop = "--set 'train.early_stop={patience=3, min_delta=99}' ";
  ASSERT_TRUE(ended_with(resume(stop + "--stop-after 7"), 75));
  ASSERT_TRUE(
      ended_with(resume(stop), 0, "stopped early after step 12: valid.loss has not improved"));
  ASSERT_TRUE(ended_with(resume(stop + "--set train.epochs=99"), 0, "stopped early after step 12"));
  EXPECT_TRUE(equals_unbroken(stop));
  EXPECT_TRUE(ended_with(resume("--unset data.valid"), 2, "early_stop needs validation data"));
}

TEST_F(Resume, ADamagedCheckpointFallsBackToTheOneBefore) {
  ASSERT_TRUE(ended_with(resume("--stop-after 13"), 75));
  resize_file(folder / "run/checkpoints/step-00000013.safetensors", 9000);
  const Finished run = resume("--stop-after 17");
  EXPECT_TRUE(ended_with(
      run, 75, "warning: the checkpoint run/checkpoints/step-00000013.safetensors is damaged"));
  EXPECT_TRUE(contains(run.err, "resuming from run/checkpoints/step-00000010"));

  const std::string name = "run/checkpoints/step-00000017.safetensors";
  std::string bytes = folder.read(name);
  bytes.back() ^= 1;
  folder.write(name, bytes);
  EXPECT_TRUE(ended_with(resume(), 0, "does not match its checksum"));
  EXPECT_TRUE(equals_unbroken());
}

TEST_F(Resume, WithOnlyDamagedCheckpointsNothingIsWrittenOver) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  const std::string best = folder.read("run/best.safetensors");
  folder.write("run/checkpoints/step-00000004.safetensors", "");
  EXPECT_TRUE(ended_with(resume(), 2, "every checkpoint in run/checkpoints is damaged"));
  EXPECT_TRUE(folder.read("run/best.safetensors") == best);
}

TEST_F(Resume, AChangedRecipeIsRefusedByName) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  EXPECT_TRUE(
      ended_with(resume("--set optimizer.lr=0.1"), 2, "optimizer.lr was 0.05 and is now 0.1"));
  EXPECT_TRUE(ended_with(resume("--set model.hidden=4"), 2, "model.hidden was 3 and is now 4"));
  EXPECT_TRUE(ended_with(resume("--set optimizer.type=sgd"), 2, R"(was "adam" and is now "sgd")"));
  EXPECT_TRUE(ended_with(resume("--unset optimizer.clip_norm"), 2, "was 0.5 and is now unset"));
  EXPECT_TRUE(ended_with(resume("--set train.epochs=9"), 2, "longer but not shorter"));
  EXPECT_EQ(status(), "paused");
  EXPECT_TRUE(
      ended_with(resume("--set train.checkpoint_every=2 --set train.timeout_seconds=99"), 0));
  EXPECT_TRUE(ended_with(resume("--set seed=1"), 2, "seed was 3 and is now 1"));
}

TEST_F(Resume, AKeyLeftToItsDefaultKeepsTheValueThatTheRunRecorded) {
  // The type brings a key into play that the default optimizer does not have.
  const std::string keys =
      "--set train.precision=fp32 --set optimizer.type=sgd --set optimizer.momentum=0.5";
  ASSERT_TRUE(ended_with(resume(keys + " --stop-after 4"), 75));
  EXPECT_TRUE(
      ended_with(resume("--set train.precision=tf32"), 2, R"(was "fp32" and is now "tf32")"));
  const Finished run = resume();
  ASSERT_TRUE(ended_with(run, 0, R"(train.precision = "fp32")"));
  EXPECT_TRUE(contains(run.err, "keeping the run's optimizer.momentum = 0.5"));
  EXPECT_TRUE(equals_unbroken(keys));
  EXPECT_EQ(folder.read("run/recipe.toml"), folder.read("whole/recipe.toml"));
  EXPECT_TRUE(ended_with(resume(), 0, "nothing to do"));
}

TEST_F(Resume, ChangedDataIsRefusedByNameButMovedDataIsNot) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  copy(folder / "train", folder / "moved", std::filesystem::copy_options::recursive);
  // The same size, and the same time as far as a copying tool can make it so.
  const Path file = folder / "train/noisy/1.wav";
  const auto time = last_write_time(file);
  folder.write("train/noisy/1.wav", Samples(400));
  last_write_time(file, time);
  EXPECT_TRUE(ended_with(resume(), 2, "the data has changed: train/noisy/1 has other contents"));
  remove(file);
  remove(folder / "train/clean/1.wav");
  EXPECT_TRUE(ended_with(resume(), 2, "train/clean/1 is gone"));

  const std::string moved = "--set data.train.clean=moved/clean --set data.train.noisy=moved/noisy";
  ASSERT_TRUE(ended_with(resume(moved), 0, "resuming from"));
  EXPECT_TRUE(equals_unbroken(moved));
}

TEST_F(Resume, OtherArithmeticGetsAWarning) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  EXPECT_EQ(resume("--stop-after 5").err.find("warning"), std::string::npos);
#if defined(__AVX2__)
  EXPECT_TRUE(
      ended_with(Running(folder, "DNNL_MAX_CPU_ISA=SSE41 " + command("")).finish(), 0,
                 "warning: this differs from where the checkpoint was made in the rounding"));
#endif
}

TEST_F(Resume, ASecondRunInOneFolderIsRefused) {
  Running first(folder, command("--set train.epochs=1e6"));
  ASSERT_TRUE(first.wait_until([&] { return status() == "running"; }));
  EXPECT_TRUE(ended_with(resume(), 2, "run is locked: it is in use by another run (process "));
  first.signal(SIGTERM);
  EXPECT_TRUE(ended_with(first.finish(), 75, "saved and paused"));
}

TEST_F(Resume, AUsersOwnFilesAreNotTakenForARun) {
  folder.write("run/recipe.toml", "mine");
  EXPECT_TRUE(ended_with(resume(), 2, "already holds"));
  EXPECT_EQ(folder.read("run/recipe.toml"), "mine");
}

TEST_F(Resume, CheckpointsAloneAreARunAndModelsAloneAreGuarded) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  create_directory(folder / "bare");
  rename(folder / "run/checkpoints", folder / "bare/checkpoints");
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "train long.toml --out bare"), 2, "go on with --resume"));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "train long.toml --out bare --resume"), 0, "resuming from"));
  folder.write("train/noisy/1.wav", Samples(400));
  EXPECT_TRUE(ended_with(resume(), 2, "the data has changed"));
  EXPECT_TRUE(exists(folder / "run/best.safetensors"));
}

TEST_F(Resume, AFailedWriteLeavesTheLastCheckpointWhole) {
  ASSERT_TRUE(ended_with(resume("--stop-after 4"), 75));
  // Room for a model, but not for a checkpoint.
  const auto limit = file_size(folder / "run/checkpoints/step-00000004.safetensors") / 2;
  EXPECT_TRUE(
      ended_with(Running(folder, fmt::format("prlimit --fsize={} {}", limit, command(""))).finish(),
                 1, "step-00000005.safetensors: File too large. Earlier checkpoints are whole"));
  EXPECT_EQ(status(), "failed");
  EXPECT_EQ(checkpoints(), 1);
  ASSERT_TRUE(ended_with(resume(), 0, "resuming from run/checkpoints/step-00000004"));
  EXPECT_TRUE(equals_unbroken());
}

TEST_F(Resume, SoDoesADiskThatReallyFillsUp) {
  create_directory(folder / "run");
  if (Running(folder, "unshare -Urm mount -t tmpfs none run").finish().status != 0) {
    GTEST_SKIP() << "this user may not mount a small disk";
  }
  folder.write(
      "fill",
      fmt::format(R"(mount -t tmpfs -o size=200k none run
{}; status=$?
cp -r run rescued; exit $status)",
                  command("--set train.keep_checkpoints=all --set train.checkpoint_every=1")));
  EXPECT_TRUE(
      ended_with(Running(folder, "unshare -Urm sh fill").finish(), 1, "No space left on device"));
  rename(folder / "rescued", folder / "run");
  const Finished run = resume();
  ASSERT_TRUE(ended_with(run, 0, "resuming from"));
  EXPECT_EQ(run.err.find("damaged"), std::string::npos);
  EXPECT_TRUE(equals_unbroken());
}

TEST_F(Resume, AFileThatGoesBadStopsTheRunWithACheckpointAndGoesOnOnceItIsBack) {
  const std::string options =
      "--set train.epochs=1e6 --set train.checkpoint_every=1e9 --set data.cache_mb=0 "
      "--set data.on_error=skip";
  const std::string good = folder.read("train/noisy/2.wav");
  std::string spoilt = good;
  std::fill(spoilt.end() - 360, spoilt.end(), '\xFF');
  for (const auto& [bad, cause] :
       {std::pair{spoilt, "2.wav holds samples that are not finite"},
        std::pair{good.substr(0, 200), "2.wav is cut short"},
        std::pair{folder.read("train/noisy/0.wav"), "2.wav has changed"}}) {
    remove_all(folder / "run");
    Running run(folder, command(options));
    run.wait_until([&] { return !text_if_any(folder / "run/metrics.jsonl").empty(); });
    folder.write("train/noisy/2.wav", bad);
    EXPECT_TRUE(ended_with(run.finish(), 2, cause));
    EXPECT_EQ(status(), "failed");
    EXPECT_EQ(checkpoints(), 1);
    folder.write("train/noisy/2.wav", good);
  }
  const Index step = RunFiles(folder / "run").read_log().back()["step"];
  const std::string pause = fmt::format("{} --stop-after {}", options, step + 20);
  ASSERT_TRUE(ended_with(resume(pause), 75, "resuming from"));
  run_tutti(folder, "train long.toml --device cpu --out whole " + pause);
  EXPECT_TRUE(same_results(folder, "whole", "run"));
}

TEST_F(Resume, ACheckpointOfFormatOneResumes) {
  copy(fixture("checkpoint-v1"), folder / "old", std::filesystem::copy_options::recursive);
  const Finished run = run_tutti(folder, "train old/recipe.toml --out old/run --resume --json");
  ASSERT_TRUE(ended_with(run, 0, "resuming from old/run/checkpoints/step-00000005"));
  EXPECT_TRUE(contains(folder.read("old/run/recipe.toml"), R"(precision = "fp32")"));
  // What the version that wrote it went on to.
  const auto wanted = nlohmann::json::parse(folder.read("old/result.json"));
  for (const char* key : {"train.loss", "train.lr", "valid.loss", "best_step", "step"}) {
    EXPECT_NEAR(run.json()[key].get<double>(), wanted[key].get<double>(), 1e-4) << key;
  }
}

TEST(StopAfter, ALeadingZeroIsNotOctal) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "train ragged.toml --set train.epochs=6 --stop-after 010"), 75,
                 "after step 10;"));
}

}  // namespace
}  // namespace tutti::test
