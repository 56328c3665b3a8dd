#include <mutex>
#include <numeric>
#include <set>

#include "support/every_device.h"
#include "support/training.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(Guards);

TEST_P(Guards, ARefusedStepChangesNeitherWeightsNorOptimizer) {
  const ScratchFolder folder;
  // Every epoch is one batch of the same single example, so a refused step can be left out.
  folder.write_pairs("one", {160});
  const Path recipe = write_ragged_recipe(folder);
  std::vector<std::string> set{
      fmt::format("data.train={{clean='{0}/clean', noisy='{0}/noisy'}}", (folder / "one").string()),
      "train.phase_warmup_steps=0"};
  const Record unbroken = train(recipe, set, place(1));
  set.emplace_back("train.epochs=3");
  const Record broken =
      train(recipe, set, place(2), [](Index epoch, auto /*examples*/, Samples& noisy) {
        if (epoch == 2) noisy[5] = NAN;
      });
  ASSERT_EQ(broken.refusals.size(), 1U);
  EXPECT_TRUE(contains(broken.refusals[0], "step 2: the input of shard 0 on replica 0 ("));
  EXPECT_TRUE(contains(broken.refusals[0], "is not finite. This is a bad example: " +
                                               (folder / "one/clean/0.wav").string()));
  EXPECT_EQ(broken.saved.optimizer, unbroken.saved.optimizer);
  EXPECT_EQ(broken.last, unbroken.last);
  EXPECT_EQ(broken.series("train.refused_steps"), (std::vector<double>{0, 1, 1}));
}

TEST_P(Guards, AGradientThatCouldOverflowIsRefusedUntilTheLimitEndsTheRun) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const std::string message = message_of<TrainingFault>([&] {
    train(recipe, {"loss.l1.weight=1e12", "train.max_refused_steps=3"}, place(3));
  });
  EXPECT_TRUE(contains(message, "step 3: 3 steps in a row refused"));
  EXPECT_TRUE(contains(message, "the gradient of decoder.1.2.bias reaches 838861"));
  EXPECT_TRUE(contains(message, "no step has been accepted yet"));
}

TEST_P(Guards, OneReplicasFailureEndsTheRunWithItsMessage) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const Tamper unreadable = [](Index epoch, std::span<const Index> examples, Samples& /*noisy*/) {
    if (epoch == 2 && std::ranges::count(examples, 4) > 0) throw InputError("4.wav is gone");
  };
  EXPECT_TRUE(contains(message_of<InputError>([&] { train(recipe, {}, place(3), unreadable); }),
                       "4.wav is gone\nStep "));
}

TEST(Trainer, EachEpochVisitsEverySegmentOnce) {
  const ScratchFolder folder;
  std::mutex mutex;
  std::map<Index, std::multiset<Index>> seen;
  train(write_ragged_recipe(folder), {"train.accumulate=2"}, place_on("cpu", 2),
        [&](Index epoch, std::span<const Index> examples, Samples& /*noisy*/) {
          const std::lock_guard lock(mutex);
          seen[epoch].insert(examples.begin(), examples.end());
        });
  const std::multiset<Index> all{0, 1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(seen, (std::map<Index, std::multiset<Index>>{{1, all}, {2, all}}));
}

TEST(Trainer, ShardsAndMicroBatchesOnlyChangeTheRounding) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto losses = [&](const std::vector<std::string>& set) {
    const std::vector<double> series = train(recipe, set, place_on("cpu", 1)).series("train.loss");
    return Samples(series.begin(), series.end());
  };
  EXPECT_TRUE(all_near(losses({"train.shards=1"}), losses({"train.shards=7"}), 1e-5));
  EXPECT_TRUE(all_near(losses({"loss.stft.scope=example"}),
                       losses({"loss.stft.scope=example", "train.accumulate=3"}), 1e-5));
}

TEST(Trainer, ALogRowIsTheMeanSinceTheLast) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto each = train(recipe, {}, place_on("cpu", 1)).series("train.loss");
  EXPECT_EQ(train(recipe, {"train.log_every=1 epoch"}, place_on("cpu", 1)).series("train.loss"),
            (std::vector{(each.at(0) + each.at(1)) / 2, (each.at(2) + each.at(3)) / 2}));
}

TEST(Trainer, LearnsAndKeepsTheModelThatTheMonitorPrefers) {
  const ScratchFolder folder;
  const Record record =
      train(write_ragged_recipe(folder),
            {"train.epochs=40", "optimizer.lr=0.03", "train.monitor=valid.si_sdr", "loss={l1={}}"},
            place_on("cpu", 2));
  const std::vector<double> scores = record.series("valid.si_sdr");
  EXPECT_EQ(record.best_step, 2 * (std::ranges::max_element(scores) - scores.begin() + 1));
  EXPECT_GT(std::ranges::max(record.series("valid.si_sdr_gain")), 3);
}

}  // namespace
}  // namespace tutti::test
