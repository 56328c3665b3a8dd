#include "support/images.h"

#include "data/image/io/image_file.h"
#include "support/program.h"

namespace tutti::test {
namespace {

TEST(Images, AClassifierLearnsPredictsAndIsEvaluatedOnEveryImageOnce) {
  const ScratchFolder folder;
  write_toy_classes(folder / "images", {.count = 40});
  write_toy_classes(folder / "test", {.count = 11, .seed = 5});
  rename(folder / "test/class1/1.png", folder / "test/class0/=wrong.png");
  ASSERT_TRUE(ended_with(run_tutti(folder, "init cnn"), 0));
  ASSERT_TRUE(ended_with(
      run_tutti(folder,
                "train cnn.toml --set data.size=16 --set model.filters=[4] "
                "--set train.batch_size=8 --set train.epochs=20 --set data.test.images=test"),
      0));
  remove_all(folder / "images");

  const Finished scored = run_tutti(folder, "evaluate runs/cnn --json --replicas 3");
  ASSERT_TRUE(ended_with(scored, 0));
  EXPECT_EQ(scored.json()["examples"], 11);
  EXPECT_EQ(scored.json()["confusion"], nlohmann::json::parse("[[6, 1], [0, 4]]"));
  EXPECT_EQ(scored.json()["precision"], 0.8);
  EXPECT_EQ(scored.out, run_tutti(folder, "evaluate runs/cnn --json --replicas 1").out);
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "evaluate runs/cnn --split valid"), 2, "does not exist"));

  create_directory(folder / "numbered");
  copy(folder / "test/class1", folder / "numbered/0");
  EXPECT_TRUE(ended_with(run_tutti(folder, "evaluate runs/cnn --set data.test.images=numbered"), 2,
                         R"(has the class "0")"));

  const Finished run = run_tutti(folder, "predict runs/cnn test/class0/0.png test/class1 --json");
  ASSERT_TRUE(ended_with(run, 0));
  const auto predictions = run.json()["predictions"];
  ASSERT_EQ(predictions.size(), 5U);
  EXPECT_EQ(predictions[0]["class"], "class0");
  EXPECT_GT(predictions[4]["probabilities"][1], 0.5);
  rename(folder / "test/class0/=wrong.png", folder / "=a,b.png");
  ASSERT_TRUE(ended_with(run_tutti(folder, "predict runs/cnn =a,b.png --out found.csv"), 0));
  EXPECT_TRUE(contains(folder.read("found.csv"), "\n\"'=a,b.png\",\"class1\",0."));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "predict runs/cnn =a,b.png --out =a,b.png"), 2, "is an input"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "predict runs/cnn cnn.toml"), 2, "cnn.toml"));
  folder.write("a.wav", Samples(9));
  EXPECT_TRUE(ended_with(run_tutti(folder, "enhance runs/cnn a.wav --out b.wav"), 2,
                         "use `tutti predict`"));

  folder.write("bare.toml",
               "task = 'classify'\ndata.size = 16\nmodel = { type = 'cnn', filters = [4] }");
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "import bare.toml runs/cnn/best.safetensors --out again"), 0,
                 "naming them 0 to 1"));
  EXPECT_EQ(run_tutti(folder, "predict again test/class0/0.png --json")
                .json()["predictions"][0]["logits"],
            predictions[0]["logits"]);
}

TEST(Images, AUNetStopsAtItsTargetAndWritesMasksOfTheInputsSize) {
  const ScratchFolder folder;
  write_toy_masks(folder.path(), {.count = 40});
  write_toy_masks(folder / "new", {.count = 1, .size = {24, 40}, .seed = 9});
  ASSERT_TRUE(ended_with(run_tutti(folder, "init unet"), 0));
  ASSERT_TRUE(ended_with(
      run_tutti(
          folder,
          "train unet.toml --set data.size=16 --set model.filters=[4,4] --set optimizer.lr=0.01"),
      0, "valid.dice has reached the target of 0.95"));
  EXPECT_GE(run_tutti(folder, "evaluate runs/unet --json").json()["dice"], 0.95);
  EXPECT_TRUE(ended_with(run_tutti(folder, "predict runs/unet new/images"), 2, "--out"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "predict runs/unet new/images --out new/images"), 2,
                         "is an input"));

  ASSERT_TRUE(ended_with(run_tutti(folder, "predict runs/unet new/images --out found"), 0));
  EXPECT_TRUE(ended_with(run_tutti(folder, "predict runs/unet new/images --out found"), 0));
  EXPECT_TRUE(ended_with(run_tutti(folder, "predict runs/unet new/images --out new/masks"), 2,
                         "not an unchanged output of `tutti predict`"));
  const Image found = read_image(folder / "found/0.png", 1);
  const Image truth = read_image(folder / "new/masks/0.png", 1);
  ASSERT_EQ(found.size, (ImageSize{24, 40}));
  Index wrong = 0;
  for (std::size_t i = 0; i < truth.values.size(); ++i)
    wrong += found.values[i] != truth.values[i] ? 1 : 0;
  EXPECT_LT(wrong, std::ranges::count(truth.values, 1) / 3);
}

TEST(Images, EveryTemplateCanBeTimedWithoutData) {
  const ScratchFolder folder;
  for (const std::string name : {"cnn", "resnet50", "unet", "fashion-mnist"}) {
    ASSERT_TRUE(ended_with(run_tutti(folder, "init " + name), 0));
    const std::string arguments =
        name + ".toml --steps 1 --replicas 1 --set train.batch_size=1 --json";
    EXPECT_GT(run_tutti(folder, "bench --loss-only " + arguments).json()["seconds_per_step"], 0);
    EXPECT_TRUE(ended_with(
        run_tutti(folder, "bench " + arguments + (name == "cnn" ? "" : " --set data.size=16")), 0));
  }
}

}  // namespace
}  // namespace tutti::test
