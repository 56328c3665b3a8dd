#include "graph/plan.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/random.h"
#include "graph/arena.h"
#include "graph/fixed_point.h"
#include "losses/loss_set.h"
#include "models/model.h"
#include "ops/elementwise/activation.h"
#include "recipe/recipe.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

Plan plan_training(Index examples, const DeviceTraits& traits) {
  const Table recipe = parse_recipe(
      "[model]\ntype = 'demucs'\nhidden = 4\ndepth = 3\n[loss.l1]\n[loss.stft]\n[loss.b]\ntype = "
      "'l1'",
      "r");
  auto graph = std::make_unique<Graph>(Graph::Mode::Training);
  const Value estimate = Model(recipe.table("model")).build(graph->input({examples, 2000, 1}));
  LossSet(recipe.table("loss")).build(estimate, graph->input(estimate.shape()));
  return make_plan(std::move(graph), traits, 4);
}

TEST(Plan, AllLossesShareOneSyncPoint) {
  const Plan plan = plan_training(2, {});
  ASSERT_EQ(plan.stretches.size(), 2U);
  EXPECT_EQ(plan.stretches[0].gathered, (Range{0, plan.gathered_size}));
}

TEST(Plan, BucketsTileTheGradientWhateverTheShardsSize) {
  const Plan one = plan_training(1, {.bucket_bytes = 8192});
  const Plan three = plan_training(3, {.bucket_bytes = 8192});
  ASSERT_GT(one.stretches.size(), 4U);
  ASSERT_EQ(one.stretches.size(), three.stretches.size());
  Index unfinished = one.graph->parameters().flat_size();
  for (std::size_t i = 1; i < one.stretches.size(); ++i) {
    EXPECT_EQ(one.stretches[i].gradient, three.stretches[i].gradient);
    EXPECT_EQ(one.stretches[i].gradient.end(), unfinished);
    unfinished = one.stretches[i].gradient.first;
  }
  EXPECT_EQ(unfinished, 0);
}

TEST(Plan, ALongChainNeedsOnlyTwoTensorsAtOnce) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  Value x = graph->input({100'000, 1});
  for (int i = 0; i < 20; ++i) x = relu(x);
  graph->keep(x);
  EXPECT_LT(make_plan(std::move(graph), {}, 1).arena_bytes, bytes_of<float>(210'000));
}

TEST(Plan, AnActivationFusesWithItsBias) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value x = graph->input({3, 4});
  graph->keep(glu(add_bias(x, graph->input({4}))));
  EXPECT_EQ(make_plan(std::move(graph), {}, 1).steps.size(), 1U);
}

TEST(Arena, BlocksThatLiveTogetherNeverOverlap) {
  Random random(1, "arena");
  std::vector<Block> blocks(300);
  for (Block& block : blocks) {
    block = {.bytes = random.below(5000), .first_step = static_cast<int>(random.below(50))};
    block.last_step = block.first_step + static_cast<int>(random.below(10));
  }
  const Index size = pack_arena(blocks);
  for (const Block& a : blocks) {
    ASSERT_LE(a.offset + a.bytes, size);
    for (const Block& b : blocks) {
      const bool together = &a != &b && a.first_step <= b.last_step && b.first_step <= a.last_step;
      ASSERT_FALSE(together && a.offset <= b.offset &&
                   b.offset < a.offset + a.bytes + Stream::kGuardBytes);
    }
  }
}

TEST(FixedPoint, ConvertsLikeTheCLibraryOverTheWholeRange) {
  Random random(1, "fixed");
  std::vector<float> values{0x1p-41F, 0x3p-41F, -0x3p-41F, 0x1p-10F, std::nextafter(0x1p22F, 0.0F)};
  for (int i = 0; i < 100'000; ++i) {
    values.push_back(std::ldexp(static_cast<float>(random.uniform(-0.99, 0.99)), i % 70 - 47));
  }
  for (const float value : values) {
    const std::int64_t units = std::llrint(double{value} * 0x1p40);
    ASSERT_EQ(fixed_point::from_float(value), units) << value;
    ASSERT_EQ(fixed_point::to_double(units + 1), static_cast<double>(units + 1));
  }
}

}  // namespace
}  // namespace tutti::test
