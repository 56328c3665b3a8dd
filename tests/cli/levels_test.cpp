// Recordings far from the level that a model was trained on.
#include "data/audio/clip.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

TEST(Levels, AWholeFileIsCleanedAlikeAtAnyLevelAndOffsetByEveryKindOfModel) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const auto cleaned = [&](float gain, float offset, const std::string& flags) {
    Samples x = sine(6000, 0.05, 0.56);  // as loud as the training data
    for (float& sample : x) sample = gain * sample + offset;
    folder.write("in.wav", x);
    EXPECT_TRUE(ended_with(run_tutti(folder, "enhance run in.wav --out out.wav " + flags), 0));
    Samples y = Clip(folder / "out.wav", 0).read(0, {0, 6000});
    for (float& sample : y) sample /= gain;
    return y;
  };
  for (const char* normalize : {"false", "true", "running"}) {
    SCOPED_TRACE(normalize);
    remove_all(folder / "run");
    ASSERT_TRUE(ended_with(
        run_tutti(folder, "train ragged.toml --out run --set model.normalize="s + normalize), 0));
    const Samples usual = cleaned(1, 0, "");
    // A tenth of the output is 0.8 dB.
    const double tolerance = 0.1 * std::max(std::ranges::max(usual), -std::ranges::min(usual));
    for (const char* flags : {"", "--chunk-seconds 0.1"}) {
      EXPECT_TRUE(all_near(cleaned(0.003F, 0, flags), usual, tolerance));
      EXPECT_TRUE(all_near(cleaned(1, 0.4F, flags), usual, tolerance / 100));
    }
  }
}

TEST(Levels, WeightsBringTheirNormalisationAndNeedNoWarmUp) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const auto resolved = [&](const std::string& name, const std::string& flags) {
    EXPECT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out " + name + " " + flags), 0));
    return folder.read(name + "/recipe.toml");
  };
  const std::string fresh = resolved("a", "");
  EXPECT_TRUE(contains(fresh, "normalize = \"running\""));
  EXPECT_TRUE(contains(fresh, "phase_warmup_steps = 100\n"));
  EXPECT_TRUE(
      contains(resolved("b", "--set model.weights=a/last.safetensors"), "normalize = \"running\""));
  resolved("c", "--set model.normalize=false");
  const std::string tuned = resolved("d", "--set model.weights=c/last.safetensors");
  EXPECT_TRUE(contains(tuned, "normalize = false"));
  EXPECT_TRUE(contains(tuned, "phase_warmup_steps = 0\n"));
  ASSERT_TRUE(ended_with(run_tutti(folder, "import ragged.toml c/last.safetensors --out m"), 0));
  EXPECT_EQ(folder.read("m"), folder.read("c/last.safetensors"));
}

// A recipe that tutti wrote before `mask` had the key.
TEST(Levels, AStoredRunWithoutTheKeyGoesOnUnnormalised) {
  const ScratchFolder folder;
  std::filesystem::copy(fixture("mask-run-v1"), folder.path(),
                        std::filesystem::copy_options::recursive);
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance run noisy/0.wav --out out.wav"), 0));
  EXPECT_TRUE(all_near(Clip(folder / "out.wav", 0).read_all().channels.at(0),
                       Clip(folder / "expected.wav", 0).read_all().channels.at(0), 1e-6));
  ASSERT_TRUE(
      ended_with(run_tutti(folder, "train mask.toml --out run --resume"), 0, "resuming from"));
  for (const char* kept :
       {"normalize = false", "degrade_validation = false", "phase_warmup_steps = 0"}) {
    EXPECT_TRUE(contains(folder.read("run/recipe.toml"), kept));
  }
}

}  // namespace
}  // namespace tutti::test
