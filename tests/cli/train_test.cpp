#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class Train : public testing::Test {
 protected:
  Train() { write_ragged_recipe(folder); }

  Finished train(const std::string& arguments) const {
    return run_tutti(folder, "train ragged.toml " + arguments);
  }

  void expect_refused(const std::string& arguments, const std::string& cause) const {
    EXPECT_TRUE(ended_with(train(arguments), 2, cause));
    EXPECT_FALSE(exists(folder / "runs"));
  }

  ScratchFolder folder;
};

TEST_F(Train, WritesTheSameFilesOnAnyNumberOfReplicas) {
  ASSERT_TRUE(ended_with(train("--replicas 1"), 0, "step 4/4  loss "));
  for (const std::string replicas : {"2", "3", "4", "5"}) {
    ASSERT_TRUE(ended_with(train(fmt::format("--replicas {0} --out on{0}", replicas)), 0));
    EXPECT_TRUE(same_results(folder, "on" + replicas, "runs/ragged")) << replicas;
  }
}

TEST_F(Train, TheResolvedRecipeRepeatsTheRun) {
  const Finished first = train("--set optimizer.lr=1e-2 --unset optimizer.clip_norm --json");
  ASSERT_TRUE(ended_with(first, 0));
  EXPECT_EQ(first.json()["step"], 4);
  EXPECT_TRUE(first.json()["valid.si_sdr_gain"].is_number());
  EXPECT_EQ(nlohmann::json::parse(folder.read("runs/ragged/run.json"))["status"], "finished");
  EXPECT_TRUE(contains(folder.read("runs/ragged/recipe.toml"), "betas = [0.9, 0.999]"));
  ASSERT_TRUE(ended_with(run_tutti(folder, "train runs/ragged/recipe.toml --out again"), 0));
  EXPECT_TRUE(same_results(folder, "again", "runs/ragged"));
}

TEST_F(Train, StartsFromAModelFileWithoutRecordingItsPath) {
  ASSERT_TRUE(ended_with(train(""), 0));
  ASSERT_TRUE(ended_with(
      train("--set model.weights=runs/ragged/last.safetensors --set optimizer.lr=0 --out still"),
      0));
  EXPECT_TRUE(folder.read("still/last.safetensors") == folder.read("runs/ragged/last.safetensors"));
}

TEST_F(Train, TheRecipeOfARunOfFormatOneStillTrains) {
  EXPECT_TRUE(ended_with(run_tutti(folder, "train '" + fixture("run-v1/recipe.toml").string() +
                                               "' --set model.weights='" +
                                               fixture("run-v1/last.safetensors").string() +
                                               "' --set 'data.train={clean=\"train/clean\", "
                                               "noisy=\"train/noisy\"}' --unset data.valid"),
                         0, "trained in"));
}

TEST_F(Train, LeavesAnEarlierRunAlone) {
  ASSERT_TRUE(ended_with(train(""), 0));
  copy(folder / "runs/ragged", folder / "before");
  EXPECT_TRUE(ended_with(train("--set seed=9"), 2, "already holds a run"));
  EXPECT_TRUE(same_results(folder, "before", "runs/ragged"));
}

TEST_F(Train, ABadRecipeEndsBeforeTheFirstStep) {
  expect_refused("--set loss.stft.hop_size=3", R"(did you mean "hop_sizes"?)");
  expect_refused("--set optimiser.lr=3", R"(did you mean "optimizer"?)");
  expect_refused("--set 'loss.stft.win_lengths=[65, 30]'", "longer than its FFT of 64");
  expect_refused("--set data.segment_seconds=0.004", "gives 32 samples, but the loss needs 33");
  expect_refused("--set train.steps=5", "both steps and epochs");
  expect_refused("--unset loss", "needs a loss");
  expect_refused("--set model.weights=absent", "cannot read");
  expect_refused("--replicas 6", "more than train.shards = 5");
  expect_refused("--frobnicate", "--frobnicate");
}

TEST_F(Train, BadDataEndsBeforeTheFirstStep) {
  expect_refused("--set data.valid.noisy=absent", "absent does not exist");
  folder.write("train/noisy/1.wav", Samples(7));
  expect_refused("", "noisy/1.wav has 7 samples but");
  folder.write("train/noisy/1.wav", "text");
  expect_refused("", "noisy/1.wav as audio");
  std::filesystem::remove(folder / "train/noisy/1.wav");
  expect_refused("", "clean/1.wav has no partner");
}

TEST_F(Train, DivergenceIsATrainingFault) {
  const Finished run = train("--set optimizer.lr=1e30 --set train.epochs=20");
  EXPECT_TRUE(ended_with(run, 3, "error: step 11: 10 steps in a row refused"));
  EXPECT_TRUE(contains(run.err, "Training has diverged"));
  EXPECT_EQ(nlohmann::json::parse(folder.read("runs/ragged/run.json"))["status"], "failed");
}

TEST_F(Train, TooLittleMemorySaysHowMuchAndWhatToChange) {
  const Finished run = train("--set data.segment_seconds=2000 --set model.hidden=4000");
  EXPECT_TRUE(ended_with(run, 1, "GiB on a device"));
  EXPECT_TRUE(contains(
      run.err, "Raise train.accumulate, or lower train.batch_size or data.segment_seconds"));
}

TEST_F(Train, WarnsWhenNoLossCanMoveSilence) {
  EXPECT_TRUE(
      ended_with(train("--unset loss.l1"), 0, "warning: no loss of the recipe gives a silent"));
}

TEST_F(Train, DrawsABarOnlyOnATerminal) {
  EXPECT_EQ(train("").err.find('\r'), std::string::npos);
  EXPECT_TRUE(contains(run_tutti(folder, "train ragged.toml --out bar", true).out, "\r[####-"));
}

TEST_F(Train, CheckCountsFilesAndListsEveryProblem) {
  const Finished fine = run_tutti(folder, "check ragged.toml --json");
  ASSERT_TRUE(ended_with(fine, 0));
  EXPECT_EQ(fine.json()["train_examples"], 5);
  EXPECT_EQ(fine.json()["valid_examples"], 2);
  EXPECT_GT(fine.json()["memory_bytes"], 20 * fine.json()["parameters"].get<int>());
  EXPECT_TRUE(contains(run_tutti(folder, "check ragged.toml").out, "encoder.1.0.weight"));

  Samples spoilt(400);
  spoilt[100] = INFINITY;
  folder.write("train/clean/1.wav", spoilt);
  folder.write("valid/clean/extra.wav", Samples(5));
  const Finished broken = run_tutti(folder, "check ragged.toml --json");
  EXPECT_TRUE(ended_with(broken, 2, "1.wav holds samples that are not finite"));
  EXPECT_EQ(broken.json()["problems"].size(), 2U);
}

}  // namespace
}  // namespace tutti::test
