// The plateau schedule and early stopping.
#include "support/every_device.h"
#include "support/training.h"

namespace tutti::test {
namespace {

/// The validation, from 1, after which it stops; or 0. There is one in each epoch of ten steps.
Index stop_among(const std::string& table, const std::vector<double>& values, bool higher = false) {
  const EarlyStop rule(parse_recipe(table, "r"));
  const Monitor monitor{"x", higher};
  Patience patience;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const auto score =
        std::isnan(values[i]) ? std::nullopt : std::optional(monitor.score(values[i]));
    if (!rule.judge(patience, score, monitor, 10 * (i + 1), {1000, 10}).empty()) return i + 1;
  }
  return 0;
}

TEST(EarlyStop, PatienceCountsValidationsWithoutANewBest) {
  EXPECT_EQ(stop_among("patience = 2", {5, 4, 4, 3, 3.5, 3, 1}), 6);
  EXPECT_EQ(stop_among("patience = 2", {1, 2, 3, 4}, true), 0);
  EXPECT_EQ(stop_among("patience = 2\nmin_delta = 0.5", {5, 4.9, 4.6, 1}), 3);
  EXPECT_EQ(stop_among("patience = 2", {5, NAN, NAN, 1}), 3);
}

TEST(EarlyStop, ATargetCountsOnlyAfterTheMinimum) {
  EXPECT_EQ(stop_among("target = 0.9", {0.5, 0.9, 0.95}, true), 2);
  EXPECT_EQ(stop_among("target = 0.9\nafter = 3", {0.95, 0.95, 0.8, 0.91}, true), 4);
  EXPECT_EQ(stop_among("target = 1\nafter = '20 steps'", {0.5, 0.5}), 2);
  EXPECT_TRUE(contains(message_of<InputError>([] { stop_among("after = 3", {}); }), "patience"));
}

TEST(EarlyStop, EndsARunOnAllReplicasAndThePlateauCutsItsRate) {
  const ScratchFolder folder;
  // No validation after the first can count as better.
  const Record record = train(write_ragged_recipe(folder),
                              {"train.epochs=50", "train.log_every=1 epoch", "optimizer.lr=0.008",
                               "train.early_stop={patience=5, min_delta=99}",
                               "schedule={type='plateau', factor=0.5, patience=1, threshold=0.99}"},
                              place_on("cpu", 3));
  EXPECT_EQ(record.series("train.lr"), (std::vector{0.008, 0.008, 0.008, 0.004, 0.004, 0.002}));
  EXPECT_EQ(record.saved.state.stopped, "valid.loss has not improved in 5 validations");
}

}  // namespace
}  // namespace tutti::test
