// External scorers that take lists, in evaluate, score and train.
#include "run/run_files.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Scorers : public testing::Test {
 protected:
  Scorers() {
    write_ragged_recipe(folder);
    // The size of the last file on each line. It notes how many lines each start had.
    folder.write("size.sh", R"sh(wc -l <"$1" >>starts; echo loading
while read -r line; do wc -c <"${line#*	}"; done <"$1")sh");
    // It changes with every bit of an estimate.
    folder.write("sum.sh", R"(while read -r path; do cksum <"$path"; done <"$1")");
  }

  Finished train(const std::string& arguments) const {
    return run_tutti(folder, "train ragged.toml " + arguments);
  }

  static constexpr int kMeanSize = 44 + 333 + 20;
  const std::string size = " --external 'size=sh size.sh {pairs}' ";
  const std::string sum = " --external 'sum=sh sum.sh {estimates}' --set train.monitor=valid.sum ";
  ScratchFolder folder;
};

TEST_F(Scorers, OneProcessTakesAllPairsAndInputsAreRemembered) {
  ASSERT_TRUE(ended_with(train("--out run"), 0));
  for (int turn = 0; turn < 2; ++turn) {
    const nlohmann::json json = run_tutti(folder, "evaluate run --json" + size).json();
    EXPECT_EQ(json["size"], kMeanSize);
    EXPECT_EQ(json["input.size"], kMeanSize);
    EXPECT_EQ(json["per_file"][1]["input.size"], 44 + 2 * 20);
  }
  EXPECT_EQ(folder.read("starts"), "4\n3\n");
}

TEST_F(Scorers, WhatIsRememberedGoesWhenTheScorerChangesItsMind) {
  ASSERT_TRUE(ended_with(train("--out run"), 0));
  folder.write("moody.sh", R"(while read -r line; do cat mood; done <"$1")");
  for (const int mood : {1, 2}) {
    folder.write("mood", fmt::format("{}\n", mood));
    EXPECT_EQ(run_tutti(folder, "evaluate run --json --external 'x=sh moody.sh {pairs}'")
                  .json()["input.x"],
              mood);
  }
}

TEST_F(Scorers, AFileThatEndsTheProgramCostsOnlyItsOwnScore) {
  folder.write("frail.sh", R"sh(while read -r path; do
  [ "$(wc -c <"$path")" -gt 100 ] || { echo too short >&2; exit 1; }; echo 5; done <"$1")sh");
  const Finished run =
      run_tutti(folder, "score valid/noisy --json --external 'x=sh frail.sh {estimates}'");
  ASSERT_TRUE(ended_with(run, 0, "1.wav it exited with status 1: too short"));
  EXPECT_EQ(run.json()["per_file"][0]["x"], 5);
  EXPECT_TRUE(run.json()["per_file"][1]["x"].is_null());
}

TEST_F(Scorers, ScoreNeedsReferencesOnlyIfTheScorerDoes) {
  const nlohmann::json both =
      run_tutti(folder, "score valid/clean valid/noisy --json" + size).json();
  EXPECT_EQ(both["size"], kMeanSize);
  EXPECT_TRUE(both["si_sdr"].is_number());
  EXPECT_EQ(run_tutti(folder, "score valid/noisy --json --external 'x=sh size.sh {estimates}'")
                .json()["x"],
            kMeanSize);
  for (const std::string& flags : {""s, size}) {
    EXPECT_TRUE(
        ended_with(run_tutti(folder, "score valid/noisy" + flags), 2, "ESTIMATE is required"));
  }
  EXPECT_TRUE(ended_with(run_tutti(folder, "score valid/noisy --external 'x=a {pairs} {estimate}'"),
                         2, "either one list"));
}

TEST_F(Scorers, TheMonitorMayBeOneInEitherDirection) {
  for (const std::string mode : {"max", "min"}) {
    const std::string set = mode == "min" ? "--set train.monitor_mode=min" : "";
    const Finished run =
        train(fmt::format("{}{} --set train.validate_every=1 --json --out {}", sum, set, mode));
    ASSERT_TRUE(ended_with(run, 0));
    std::map<double, int> steps;
    for (const Json& row : RunFiles(folder / mode).read_log())
      steps[row.at("valid.sum").get<double>()] = row.at("step");
    ASSERT_EQ(steps.size(), 4U);
    EXPECT_EQ(run.json()["best_step"], (mode == "max" ? *steps.rbegin() : *steps.begin()).second);
  }
}

TEST_F(Scorers, ValidationIsTheSameOnAnyReplicasAndAResumeNeedsItsMonitor) {
  ASSERT_TRUE(ended_with(train(sum + "--replicas 1 --out whole"), 0));
  ASSERT_TRUE(ended_with(train(sum + "--replicas 2 --out run --stop-after 3"), 75));
  EXPECT_TRUE(ended_with(run_tutti(folder, "train run/recipe.toml --out run --resume"), 2,
                         "needs --external sum=COMMAND"));
  ASSERT_TRUE(ended_with(train(sum + "--replicas 3 --out run --resume"), 0));
  EXPECT_TRUE(same_results(folder, "whole", "run"));
}

TEST_F(Scorers, NothingThatARunStoresStartsOne) {
  ASSERT_TRUE(ended_with(train(size + "--set train.monitor=valid.size --out run"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "evaluate run" + size), 0));
  remove(folder / "starts");
  for (const char* command : {"evaluate run", "compare run", "check run/recipe.toml",
                              "verify run/recipe.toml", "enhance run valid/noisy --out out"}) {
    EXPECT_TRUE(ended_with(run_tutti(folder, command), 0)) << command;
  }
  EXPECT_TRUE(ended_with(train("--set 'train.external=sh size.sh'"), 2, "external"));
  EXPECT_FALSE(exists(folder / "starts"));
}

TEST_F(Scorers, OneThatCannotWorkEndsTrainingBeforeItsFirstStep) {
  for (const auto& [flags, message] : std::map<std::string, std::string>{
           {"--external 'x=false {pairs}'", "x scored no file"},
           {"--external 'x=./absent'", "cannot run ./absent"},
           {"--external 'stoi=echo 1'", "is taken"},
           {size + "--unset data.valid", "needs validation data"},
           {"--set train.monitor=valid.sisdr", "valid.si_sdr"},
           {"--set train.monitor_mode=min", "only for a score that --external gives"}}) {
    EXPECT_TRUE(ended_with(train(flags), 2, message));
    EXPECT_FALSE(exists(folder / "runs/ragged/metrics.jsonl"));
  }
}

}  // namespace
}  // namespace tutti::test
