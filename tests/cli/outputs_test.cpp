#include <csignal>
#include <fstream>

#include "core/floats.h"
#include "data/audio/clip.h"
#include "support/images.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

class OutputFiles : public testing::Test {
 protected:
  void SetUp() override {
    write_ragged_recipe(folder);
    ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out run"), 0));
    folder.write_pairs("own", {900, 700});
  }

  /// `command` writes `file`, among others.
  void expect_the_rule(const std::string& command, const std::string& file) const {
    SCOPED_TRACE(command);
    const auto refuses = [&] {
      const std::string before = folder.read(file);
      EXPECT_TRUE(ended_with(run_tutti(folder, command), 2, "replace it with --overwrite"));
      EXPECT_EQ(folder.read(file), before);
    };
    folder.write(file, "the user's own"s);
    refuses();
    const Path beside = (folder / file).parent_path();
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(beside), {}), 1)
        << "it began its work";
    EXPECT_TRUE(ended_with(run_tutti(folder, command + " --overwrite"), 0));
    EXPECT_NE(folder.read(file), "the user's own");
    EXPECT_TRUE(ended_with(run_tutti(folder, command), 0));
    run_script(folder, "echo edited >>" + file);
    refuses();
  }

  ScratchFolder folder;
};

TEST_F(OutputFiles, EachAudioCommandReplacesOnlyItsOwnUnchangedOutput) {
  const std::string second =
      "own/noisy/" +
      std::filesystem::directory_iterator(folder / "own/noisy")->path().filename().string();
  const std::string name = Path(second).filename();
  expect_the_rule("enhance run own/noisy --out a", "a/" + name);
  expect_the_rule("export run --onnx b/recipe.toml", "b/recipe.toml");
  expect_the_rule("import run/recipe.toml run/last.safetensors --out c/best.safetensors",
                  "c/best.safetensors");
  expect_the_rule(fmt::format("score {0} {0} --gradient d/x.wav", second), "d/x.wav");
  expect_the_rule("check ragged.toml --samples e", "e/3-clean.wav");
  expect_the_rule(
      "evaluate run --set data.test.clean=own/clean --set data.test.noisy=own/noisy --save-audio f",
      "f/" + name);
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "export run --onnx e/1-clean.wav"), 2, "`tutti export`"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "enhance run own/noisy --out own/noisy --overwrite"), 2,
                         "is an input"));
  EXPECT_TRUE(
      ended_with(run_script(folder, "$0 enhance run - --stream --out ragged.toml <" + second), 2,
                 "--overwrite"));
}

TEST_F(OutputFiles, PredictReplacesOnlyItsOwnUnchangedTable) {
  write_toy_classes(folder / "images", {.count = 20});
  run_tutti(folder, "init cnn");
  ASSERT_TRUE(ended_with(
      run_tutti(folder,
                "train cnn.toml --set data.size=16 --set model.filters=[4] --set train.epochs=1"),
      0));
  expect_the_rule("predict runs/cnn images --out a/labels.csv", "a/labels.csv");
}

TEST_F(OutputFiles, AreKnownOnAFileSystemWithoutAttributes) {
  const Finished run =
      run_script(folder, R"(mkdir ram; unshare -rm mount -t ramfs none ram || exit 77
    unshare -rm sh -c 'mount -t ramfs none ram && $0 enhance run own/noisy --out ram && $0 enhance run own/noisy --out ram &&
      ls ram/.tutti-outputs && cp own/clean/* ram && $0 enhance run own/noisy --out ram' $0)");
  if (run.status == 77) GTEST_SKIP() << "this user may not mount";
  EXPECT_TRUE(ended_with(run, 2, "--overwrite"));
  EXPECT_TRUE(contains(run.out, "enhance-"));
}

TEST_F(OutputFiles, ARunLeavesSamplesThatItDidNotWrite) {
  folder.write("new/samples/1-clean.wav", "mine"s);
  EXPECT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out new"), 2, "write over"));
  EXPECT_EQ(folder.read("new/samples/1-clean.wav"), "mine");
}

TEST(PartialFiles, DifferEvenWhereTheThreadIsTheSame) {
  const ScratchFolder folder;
  replace_file(folder / "a", [&](const Path& first) {
    std::ofstream(first) << "first";
    write_file(folder / "b", "second");
  });
  EXPECT_EQ(folder.read("a"), "first");
  EXPECT_EQ(folder.read("b"), "second");
}

TEST_F(OutputFiles, ASignalFinishesALiveRecording) {
  folder.write("in.wav", uniform_noise(4000, 1, 0.1));
  folder.write("in.raw", std::string(bytes_in(uniform_noise(4000, 1, 0.1))));
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance run in.wav --stream --out whole.wav"), 0));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string out = fmt::format("{}/live.wav", signal);
    // Open for writing too, the pipe never ends.
    Running live(folder,
                 with_tutti(folder,
                            "rm -f mic; mkfifo mic; exec 3<>mic; cat in.raw >&3; exec $0 enhance "
                            "run - --stream --raw f32le --rate 8000 --channels 1 <&3 --out " +
                                out));
    live.wait_until([&] { return exists((folder / out).parent_path()); });
    live.signal(signal);
    EXPECT_TRUE(ended_with(live.finish(), 128 + signal, "wrote " + out));
    EXPECT_EQ(Clip(folder / out, 0).read_all().channels,
              Clip(folder / "whole.wav", 0).read_all().channels);
  }
}

TEST_F(OutputFiles, ResultsAreKeptByTheirDataAndCompareChooses) {
  folder.write_pairs("other", {800, 600, 500});
  const auto evaluate = [&](const char* data) {
    return run_tutti(
        folder,
        fmt::format(
            "evaluate run --json --set data.test.clean={0}/clean --set data.test.noisy={0}/noisy",
            data));
  };
  const auto compared = [&](const char* flags) {
    return run_tutti(folder, "compare run --json --metric loss "s + flags).out;
  };
  const Finished first = evaluate("own");
  const Finished second = evaluate("other");
  EXPECT_TRUE(ended_with(second, 0, "saved as run/eval/test-"));
  EXPECT_EQ(folder.read("run/eval/test.json"), first.out);
  evaluate("other");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "run/eval"), {}), 2);
  EXPECT_TRUE(contains(compared("--split test"), first.json()["loss"].dump()));
  EXPECT_TRUE(contains(compared("--data own"), first.json()["loss"].dump()));
  EXPECT_TRUE(contains(compared("--split test --data ./other/"), second.json()["loss"].dump()));
  EXPECT_TRUE(ended_with(run_tutti(folder, "compare run --data third"), 2, "other/clean"));

  const std::string own = run_tutti(folder, "evaluate run --json --split valid").out;
  EXPECT_TRUE(ended_with(run_tutti(folder,
                                   "evaluate run --split valid --set data.valid.clean=other/clean "
                                   "--set data.valid.noisy=other/noisy"),
                         0, "valid-"));
  EXPECT_EQ(folder.read("run/eval/valid.json"), own);
}

TEST(SavedResults, GrowWithTheImagesAndNotWithTheSquareOfTheClasses) {
  const ScratchFolder folder;
  write_toy_classes(folder / "images", {.count = 600, .size = {8, 8}, .classes = 600});
  run_tutti(folder, "init cnn");
  ASSERT_TRUE(ended_with(
      run_tutti(folder,
                "train cnn.toml --set data.size=8 --set model.filters=[2] --set train.epochs=1 "
                "--unset data.valid_fraction --unset train.early_stop --unset schedule --set "
                "data.test.images=images"),
      0));
  const Finished scored = run_tutti(folder, "evaluate runs/cnn --json");
  EXPECT_EQ(scored.json()["confusion_cells"].size(), 600);
  EXPECT_LT(file_size(folder / "runs/cnn/eval/test.json"), 600 * 500);
}

}  // namespace
}  // namespace tutti::test
