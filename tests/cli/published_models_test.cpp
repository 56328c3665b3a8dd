// What users meet of GTCRN, FastEnhancer and MP-SENet, and of fine-tuning.
#include <fmt/format.h>

#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

nlohmann::json checked(const ScratchFolder& folder, const std::string& model) {
  const Finished check = run_tutti(
      folder,
      fmt::format("check ragged.toml --json --set data.sample_rate=16000 --set \"model={}\"",
                  model));
  EXPECT_TRUE(ended_with(check, 0));
  return check.json();
}

TEST(Check, CountsMultiplyAddsAndLatency) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const nlohmann::json mask = checked(folder, "{type='mask', hidden=10, layers=1}");
  // Four seconds have 251 frames, each with two linear layers and a GRU's two products.
  EXPECT_DOUBLE_EQ(mask["multiply_adds_per_second"], 251 * (2 * 257 * 10 + 2 * 30 * 10) / 4.0);
  EXPECT_EQ(mask["latency_ms"], 32);
}

TEST(Check, PublishedModelsHaveTheirAuthorsSizes) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  EXPECT_EQ(checked(folder, "{type='gtcrn'}")["parameters"], 23'669);
  EXPECT_EQ(checked(folder, "{type='fastenhancer', folded=true}")["parameters"], 91'430);
  const nlohmann::json offline = checked(folder, "{type='mpsenet'}");
  EXPECT_EQ(offline["parameters"], 2'263'372);
  EXPECT_TRUE(offline["latency_ms"].is_null());
}

TEST(FineTuning, TakesTheModelFromItsWeightsAndResumesWithoutThem) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const std::string train = "train ragged.toml --set \"model={}\" --out {} {}";
  const auto run = [&](const char* model, const char* out, const char* more) {
    return run_tutti(folder, fmt::format(fmt::runtime(train), model, out, more));
  };
  const char* tuned = "{weights='first/last.safetensors'}";
  EXPECT_TRUE(ended_with(run(tuned, "tuned", ""), 2, "last.safetensors, which is no file"));
  ASSERT_TRUE(ended_with(
      run("{type='mask', fft_size=32, hop=8, hidden=5, compression=0.5}", "first", ""), 0));
  ASSERT_TRUE(ended_with(run(tuned, "tuned", ""), 0));
  EXPECT_TRUE(contains(folder.read("tuned/recipe.toml"), "compression = 0.5"));
  remove_all(folder / "first");
  EXPECT_TRUE(ended_with(run(tuned, "tuned", "--resume"), 0));
}

}  // namespace
}  // namespace tutti::test
