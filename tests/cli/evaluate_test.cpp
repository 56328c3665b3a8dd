#include "data/audio/clip.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

/// A run whose validation data is a long file, one too short for most scores, and a stereo one.
class Evaluate : public testing::Test {
 protected:
  void SetUp() override {
    write_ragged_recipe(folder);
    folder.write_pairs("valid", {4000, 20});
    folder.write("valid/clean/in/2.flac", Audio{8000, {sine(300, 0.1), Samples(300)}});
    folder.write("valid/noisy/in/2.flac", Audio{8000, {sine(300, 0.11), sine(300, 0.2)}});
    ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out run"), 0));
  }

  Finished evaluate(const std::string& flags) const {
    return run_tutti(folder, "evaluate run --json " + flags);
  }

  const ScratchFolder folder;
};

TEST_F(Evaluate, AgreesWithScoreOnTheInputsAndOnTheAudioThatItSaves) {
  const Finished run = evaluate("--save-audio out --replicas 3");
  ASSERT_TRUE(ended_with(run, 0, "wrote 3 files"));
  EXPECT_EQ(folder.read("run/eval/valid.json"), run.out);
  EXPECT_EQ(evaluate("--save-audio out --replicas 1").out, run.out);
  const nlohmann::json files = run.json()["per_file"];
  const nlohmann::json saved = run_tutti(folder, "score valid/clean out --json").json()["per_file"];
  const nlohmann::json inputs =
      run_tutti(folder, "score valid/clean valid/noisy --json").json()["per_file"];
  for (const std::string name : {"si_sdr", "snr", "stoi", "estoi", "segmental_snr", "lsd"}) {
    EXPECT_TRUE(run.json().at(name).is_number()) << name;
    for (const int file : {0, 1, 2}) {
      EXPECT_EQ(files[file].at(name), saved[file].at(name)) << name;
      EXPECT_EQ(files[file].at("input." + name), inputs[file].at(name)) << name;
    }
    EXPECT_TRUE(files[3].at(name).is_null()) << name;
  }
  EXPECT_EQ(Clip(folder / "out/in/2.wav", 0).info().channels, 2);
  EXPECT_TRUE(contains(run_tutti(folder, "evaluate run").out, " dB     input "));
  EXPECT_TRUE(
      contains(folder.read("run/metrics.jsonl"), "\"valid.stoi\":" + run.json()["stoi"].dump()));
}

TEST_F(Evaluate, NeverSavesOverTheDataOfAnySplit) {
  std::filesystem::create_directory_symlink("valid/clean", folder / "link");
  for (const std::string target : {"valid/noisy", "valid/clean", "train/clean", "link"}) {
    EXPECT_TRUE(ended_with(evaluate("--save-audio " + target), 2, "is an input"));
  }
}

TEST_F(Evaluate, GivesAnExternalScorerItsWordsAndFiles) {
  folder.write("bytes of.sh", R"sh([ "$1" = 'a "b" $HOME;' ] || exit 1
echo "3 tries; bytes=$(wc -c < "${2#--in=}"), see 47.wav for info")sh");
  folder.write("differ.sh", R"(cmp -s "$1" "$2" && echo 0 || echo -1.5e1dB)");
  const Finished run =
      evaluate(R"(--external 'bytes=sh bytes\ of.sh "a \"b\" $HOME;" --in={estimate}')"
               " --external 'differ=sh differ.sh'"
               " --external 'same=sh differ.sh {reference} {reference}'");
  ASSERT_TRUE(ended_with(run, 0));
  const nlohmann::json json = run.json();
  EXPECT_EQ(json["per_file"][0]["bytes"], 44 + 2 * 4000);
  EXPECT_EQ(json["input.bytes"], 44 + 2 * (4000 + 20 + 300 + 300) / 4);
  EXPECT_EQ(json["differ"], -15);
  EXPECT_EQ(json["same"], 0);
}

TEST_F(Evaluate, ReportsAnExternalScorerThatFails) {
  folder.write("picky.sh", R"sh([ "$(wc -c < "$2")" -gt 100 ] && echo 2 && exit
echo too short >&2; exit 3)sh");
  const Finished run = evaluate("--external 'x=sh picky.sh'");
  ASSERT_TRUE(ended_with(run, 0, "noisy/1.wav (enhanced) it exited with status 3: too short"));
  EXPECT_TRUE(run.json()["per_file"][1].at("x").is_null());
  EXPECT_EQ(run.json()["x"], 2);

  for (const auto& [scorer, message] :
       std::map<std::string, std::string>{{"x=false", "x scored no file"},
                                          {"x=true", "printed no number"},
                                          {"x=echo 1 nan", "not finite"},
                                          {"x=./absent", "cannot run ./absent"},
                                          {"x=echo \"1", "is not closed"},
                                          {"echo 1", "is not NAME=COMMAND"},
                                          {"x=", "is not NAME=COMMAND"},
                                          {"stoi=echo 1", "is taken"},
                                          {"path=echo 1", "is taken"}}) {
    EXPECT_TRUE(ended_with(evaluate("--external '" + scorer + "'"), 2, message));
  }
}

TEST_F(Evaluate, KeepsExternalScoresOnlyForTheSameModelAndData) {
  const std::string scored = evaluate("--external 'x=echo 7'").out;
  EXPECT_EQ(evaluate("").out, scored);
  EXPECT_EQ(evaluate("--external 'x=echo 8'").json()["x"], 8);

  folder.write("valid/noisy/1.wav", sine(20, 0.3));
  EXPECT_TRUE(ended_with(evaluate("--external 'y=echo 1'"), 0, "are of other data"));
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out other --set seed=4"), 0));
  folder.write("run/best.safetensors", folder.read("other/best.safetensors"));
  const Finished run = evaluate("");
  EXPECT_TRUE(ended_with(run, 0, "are of another model"));
  EXPECT_FALSE(run.json().contains("x") || run.json().contains("y"));
}

TEST_F(Evaluate, TakesAnyModelFileOrCheckpointAndKeepsOnlyTheBestOnesResult) {
  const std::string other =
      "train ragged.toml --out other --set train.ema_decay=0.9 --set model.normalize=true";
  ASSERT_TRUE(ended_with(run_tutti(folder, other), 0));
  const nlohmann::json own = evaluate("").json();
  const std::string saved = folder.read("run/eval/valid.json");
  const auto score = [&](const std::string& arguments) {
    const Finished run = run_tutti(folder, "evaluate --json " + arguments);
    EXPECT_TRUE(ended_with(run, 0));
    return run.json()["snr"];
  };
  const nlohmann::json wanted = score("other/last.safetensors");
  EXPECT_NE(wanted, own["snr"]);
  EXPECT_EQ(score("run --set model.weights=other/last.safetensors"), wanted);
  // The checkpoint gives the averaged weights, wherever it lies.
  const Path newest = std::ranges::max(
      std::vector<Path>(std::filesystem::directory_iterator(folder / "other/checkpoints"), {}));
  copy_file(newest, folder / "checkpoint");
  EXPECT_EQ(score("checkpoint"), wanted);
  copy_file(folder / "other/last.safetensors", folder / "alone");
  EXPECT_EQ(score("alone --set data.test.clean=valid/clean --set data.test.noisy=valid/noisy"),
            wanted);
  EXPECT_EQ(folder.read("run/eval/valid.json"), saved);
  EXPECT_TRUE(ended_with(evaluate("--set model.weights=absent"), 2, "absent"));
}

TEST_F(Evaluate, NoCommandAcceptsAKeyThatItWouldIgnore) {
  for (const char* arguments :
       {"evaluate run --set optimizer.lr=1", "evaluate run --unset optimizer.lr",
        "evaluate run --set data.train.augment.type=clip",
        "evaluate run --set model.freeze=encoder",
        "evaluate run --split valid --set \"data.test={clean='c', noisy='n'}\"",
        "score valid/clean valid/noisy --set data.sample_rate=4000",
        "import ragged.toml run/last.safetensors --out m --set model.weights=x",
        "bench ragged.toml --set train.epochs=3"}) {
    EXPECT_TRUE(ended_with(run_tutti(folder, arguments), 2, "makes no use of that key"))
        << arguments;
  }
}

}  // namespace
}  // namespace tutti::test
