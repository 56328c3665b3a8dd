#include "run/trace.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

TEST(Verify, PrintsOneHashForEveryReplicaCountAndAResume) {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const Finished run = run_tutti(folder, "verify --replicas 1,5,2 ragged.toml --steps 3 --json");
  ASSERT_TRUE(ended_with(run, 0));
  const auto runs = run.json()["runs"];
  ASSERT_EQ(runs.size(), 4U);
  for (const auto& each : runs) EXPECT_EQ(each["hash"], runs[0]["hash"]);
  EXPECT_EQ(runs[3]["run"], "2 replicas, resumed on 1 after step 2");
  EXPECT_FALSE(exists(folder / "runs"));

  const Finished longer = run_tutti(folder, "verify ragged.toml");
  EXPECT_TRUE(contains(longer.out, "the same bits after each of 4 steps"));
  EXPECT_EQ(longer.out.find(runs[0]["hash"].get<std::string>()), std::string::npos);
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "verify ragged.toml --replicas 1,6"), 2, "train.shards"));
}

TEST(Verify, FindsTheFirstStepAndTensorThatDiffer) {
  ParameterLayout layout;
  layout.add({"a", {2}});
  const Index b = layout.add({"b", {2}}).range.first;
  Samples weights(layout.flat_size());
  Samples drifting = weights;
  Trace one(layout);
  Trace other(layout);
  for (Index step = 1; step <= 3; ++step) {
    if (step == 2) drifting[b + 1] = -0.0F;
    if (step == 3) drifting[0] = 1;
    one.trace(step, weights);
    other.trace(step, drifting);
  }
  const auto difference = one.first_difference(other).value();
  EXPECT_EQ(difference.step, 2);
  EXPECT_EQ(difference.name, "b");
  EXPECT_FALSE(one.first_difference(one));
}

TEST(Doctor, ListsWhatThereIsAndWhatPassed) {
  const ScratchFolder folder;
  const Finished run = run_tutti(folder, "doctor --replicas 3 --json");
  ASSERT_TRUE(ended_with(run, 0));
  EXPECT_EQ(run.json()["devices"].size(), 3U);
  EXPECT_EQ(run.json()["passed"].back(), "a sum over 3 replicas");
  EXPECT_TRUE(contains(run_tutti(folder, "doctor --device cpu").out, "oneDNN"));
}

}  // namespace
}  // namespace tutti::test
