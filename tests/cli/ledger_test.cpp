#include <fmt/format.h>

#include "support/program.h"

namespace tutti::test {
namespace {

struct Budget {
  Index calls;
  double gigabytes;
  Index sync_points = 1;
};

/// In one shard, with the optimizer. Lower one when a change has made room.
const std::map<std::string, Budget> kBudgets{
    {"ablation", {186, 0.12}},     {"cnn", {130, 1.8}},          {"denoiser", {2260, 14}},
    {"fashion-mnist", {80, 0.13}}, {"fine-tune", {1350, 2.5}},   {"mask", {116, 0.27}},
    {"mixing", {2260, 14.3}},      {"quickstart", {1010, 0.74}}, {"resnet50", {650, 22}},
    {"unet", {330, 3.9}},          {"voicebank", {2260, 52}},    {"crn", {200, 0.82}},
    {"conv-tasnet", {1760, 7.5}},  {"gtcrn", {2690, 1.22}},      {"fastenhancer", {620, 2.4}},
    {"mpsenet", {5400, 138}},      {"speech", {1350, 2.5}},      {"adversarial", {3820, 3.7}},
    {"bandwidth", {700, 0.35}},
};

nlohmann::json ledger(const std::string& recipe, const std::string& arguments) {
  const ScratchFolder folder;
  const Finished run = run_tutti(folder, fmt::format("bench '{}/{}.toml' --ledger --json {}",
                                                     TUTTI_RECIPES, recipe, arguments));
  EXPECT_TRUE(ended_with(run, 0));
  return run.json();
}

void expect_within(const nlohmann::json& found, const Budget& budget) {
  EXPECT_LE(found["calls"], budget.calls);
  EXPECT_LE(found["kernel_bytes"], budget.gigabytes * 1e9);
  EXPECT_EQ(found["sync_points"], budget.sync_points);
}

TEST(Ledger, EveryShippedRecipeKeepsToItsBudget) {
  for (const auto& file : std::filesystem::directory_iterator(TUTTI_RECIPES)) {
    const std::string name = file.path().stem();
    SCOPED_TRACE(name);
    ASSERT_TRUE(kBudgets.contains(name));
    expect_within(ledger(name, "--set train.shards=1"), kBudgets.at(name));
  }
}

TEST(Ledger, MuonAccountsForMostOfGtcrnsCalls) {
  expect_within(ledger("gtcrn", "--set train.shards=1 --set optimizer.type=adamw"), {1080, 1.22});
}

TEST(Ledger, BatchNormWaitsOnlyWhereItSpansShards) {
  // Each way, for 53 norms of which four lie beside another; and once for the loss.
  EXPECT_EQ(ledger("resnet50", "")["sync_points"], 2 * (53 - 4) + 1);
  EXPECT_EQ(ledger("resnet50", "--set train.sync_batch_norm=false")["sync_points"], 1);
}

TEST(Ledger, CountsASmallNetAsOneWouldByHand) {
  const ScratchFolder folder;
  folder.write("net.toml", R"(
task = "classify"
data = { size = 34, channels = 3, classes = 3 }
train = { batch_size = 64, shards = 2 }
loss.cross_entropy = {}
model.type = "layers"
model.layers = [{ type = "conv2d", channels = 8, kernel = 3, bias = false }, { type = "tanh" },
                { type = "max_pool" }, { type = "flatten" }, { type = "linear", bias = false }])");
  const auto json = run_tutti(folder, "bench net.toml --ledger --json").json();
  const auto& operations = json["operations"];
  constexpr Index kValues = Index{64} * 32 * 32 * 8;
  // The image needs no gradient, so each shard's convolution has two products.
  EXPECT_EQ(operations["convolve"]["products"], 2 * 2);
  EXPECT_EQ(operations["convolve"]["flops"], 2 * (2 * kValues * 27));
  EXPECT_EQ(operations["convolve"]["kernel_bytes"], 0);
  // x and y; then y, dy and dx. Each launch has 256 blocks.
  EXPECT_EQ(operations["tanh"]["calls"], 2 * 2);
  EXPECT_EQ(operations["tanh"]["small_calls"], 0);
  EXPECT_EQ(operations["tanh"]["kernel_bytes"], kValues * 4 * 5);
  // Each way: the input, and two tensors a quarter as large.
  EXPECT_EQ(operations["max_pool"]["kernel_bytes"], kValues * 4 * 3);
  EXPECT_EQ(operations["optimizer"]["small_calls"], 1);
  for (const char* key : {"calls", "small_calls", "kernel_bytes", "products", "sync_points"}) {
    Index total = 0;
    for (const auto& operation : operations) total += operation[key].get<Index>();
    EXPECT_EQ(json[key], total) << key;
  }

  const auto of_two = run_tutti(folder, "bench net.toml --ledger --json --replicas 2").json();
  EXPECT_EQ(of_two["operations"]["tanh"]["kernel_bytes"], kValues * 4 * 5 / 2);
  EXPECT_TRUE(contains(run_tutti(folder, "bench net.toml --ledger").out, "  max_pool\n"));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "bench net.toml --ledger --profile"), 2, "times nothing"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "bench net.toml --ledger --replicas 3"), 2, "shards"));
}

}  // namespace
}  // namespace tutti::test
