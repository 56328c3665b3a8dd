#include "support/images.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

void train_run(const ScratchFolder& folder, const std::string& flags) {
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out " + flags), 0));
}

TEST(Compare, PoolsSeedsOfSavedEvaluationsAndNamesWhatIsMissingOrStale) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  train_run(folder, "both-1 --set seed=1");
  train_run(folder, "both-2 --set seed=2");
  train_run(folder, "'l1 only' --unset loss.stft");
  const std::string command = "compare both-1 both-2/ 'l1 only' --split valid --over seed --json";
  EXPECT_TRUE(ended_with(run_tutti(folder, command), 2,
                         "is missing; run: tutti evaluate 'l1 only' --split valid"));

  const auto evaluate = [&](const std::string& run) {
    return run_tutti(folder, "evaluate --json --external 'x=echo 3' " + run).json();
  };
  const nlohmann::json first = evaluate("both-1");
  const double a = first["snr"];
  const double b = evaluate("both-2")["snr"];
  const double c = evaluate("'l1 only'")["snr"];
  const Finished run = run_tutti(folder, command);
  ASSERT_TRUE(ended_with(run, 0, "both-1 and l1 only define the loss differently"));
  EXPECT_FALSE(contains(run.err, "different data"));
  EXPECT_EQ(run.json()["keys"], nlohmann::json({"loss.stft.type"}));
  const nlohmann::json rows = run.json()["rows"];
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0]["mean"]["snr"], first["input.snr"]);
  EXPECT_EQ(rows[0]["mean"]["x"], 3);
  EXPECT_EQ(rows[1]["name"], "both-*");
  EXPECT_NEAR(rows[1]["mean"]["snr"], (a + b) / 2, 1e-12);
  EXPECT_NEAR(rows[1]["deviation"]["snr"], std::abs(a - b) / std::sqrt(2), 1e-12);
  EXPECT_EQ(rows[2]["mean"]["snr"], c);
  EXPECT_TRUE(rows[2]["deviation"].at("snr").is_null());

  folder.write("both-1/best.safetensors", folder.read("both-2/best.safetensors"));
  EXPECT_TRUE(ended_with(run_tutti(folder, command), 2,
                         "run: tutti evaluate both-1 --split valid --external 'x=echo 3'"));
  folder.write("both-1/eval/valid.json", "[1");
  EXPECT_TRUE(ended_with(run_tutti(folder, command), 2, "is damaged"));
}

TEST(Compare, ReadsTheBestRowOfTheLogAndWarnsOfOtherData) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  // Without learning, the first validation stays the best.
  train_run(folder, "a --set optimizer.lr=0");
  folder.write("a/metrics.jsonl",
               R"({"step":2,"valid.loss":1,"valid.si_sdr":9,"valid.si_sdr_gain":2}
{"step":4,"valid.loss":5}
)");
  folder.write("a/run.json", R"({"format_version":1,"status":"paused","best_step":2})");
  const Finished alone = run_tutti(folder, "compare a --format csv");
  EXPECT_TRUE(ended_with(alone, 0, "a has not finished"));
  EXPECT_EQ(alone.out, "\"run\",\"loss\",\"si_sdr\"\n\"unprocessed input\",,7\n\"a\",1,9\n");

  train_run(folder, "b");
  train_run(folder, "c --set data.train.exclude=0.wav");
  EXPECT_EQ(run_tutti(folder, "compare b c").err, "");
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare b b --over seed"), 0, "have the same seed"));
  folder.write("valid/noisy/1.wav", sine(20, 0.3));
  train_run(folder, "d");
  const Finished other = run_tutti(folder, "compare b d --over seed");
  EXPECT_TRUE(ended_with(other, 0, "b and d were scored on different data"));
  EXPECT_TRUE(contains(other.out, "input of d"));

  EXPECT_TRUE(ended_with(run_tutti(folder, "compare b train"), 2, "train is not a run folder"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare b --over sed"), 2, "is not a key"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare b --metric pesq"), 2, "there are loss, l1"));
}

TEST(Compare, ShowsRunsOnImagesButNotBesideAudio) {
  const ScratchFolder folder;
  write_toy_classes(folder / "images", {});
  write_toy_classes(folder / "others", {.seed = 1});
  folder.write("cnn.toml", R"(
task = "classify"
data = { size = [16, 16], train.images = "images", valid.images = "images" }
model = { type = "cnn", filters = [2], dense = [4] }
loss.cross_entropy = {}
train = { batch_size = 4, steps = 1 }
)");
  ASSERT_TRUE(ended_with(run_tutti(folder, "train cnn.toml --out a"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "train cnn.toml --out b --set optimizer.lr=0.5"), 0));
  const nlohmann::json scored = run_tutti(folder, "evaluate a --json").json();
  run_tutti(folder, "evaluate b");
  const Finished run = run_tutti(folder, "compare a b --split valid --json");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.json()["keys"], nlohmann::json({"optimizer.lr"}));
  EXPECT_EQ(run.json()["rows"][0]["mean"]["accuracy"], scored["accuracy"]);
  remove_all(folder / "b/eval");
  run_tutti(folder, "evaluate b --set data.valid.images=others");
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare a b --split valid"), 0, "different data"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "evaluate a --save-audio out"), 2, "are for audio"));

  write_ragged_recipe(folder);
  train_run(folder, "audio");
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare a audio"), 2, "compare them separately"));
}

}  // namespace
}  // namespace tutti::test
