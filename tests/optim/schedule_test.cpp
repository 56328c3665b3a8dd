// The decays, like the optimizers, are checked against PyTorch's in the engine's tests.
#include "optim/schedule.h"

#include <gtest/gtest.h>

#include "recipe/recipe.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

double lr_at(const std::string& table, Index step) {
  return Schedule(parse_recipe(table, "r"), 8).lr(step, {.steps = 104, .steps_per_epoch = 10});
}

TEST(Schedule, WarmUpRisesInEqualSteps) {
  EXPECT_EQ(lr_at("warmup_steps = 4", 1), 2);
  EXPECT_EQ(lr_at("warmup_steps = 4", 4), 8);
  EXPECT_EQ(lr_at("warmup_steps = 4", 104), 8);
}

TEST(Schedule, CosineSpansWhatFollowsTheWarmUp) {
  const std::string table = "type = 'cosine'\nwarmup_steps = 4\nmin_lr = 2";
  EXPECT_EQ(lr_at(table, 5), 8);
  EXPECT_DOUBLE_EQ(lr_at(table, 55), 5);
  EXPECT_NEAR(lr_at(table, 104), 2, 0.002);
}

TEST(Schedule, StepsMayBeCountedInEpochs) {
  const std::string table = "type = 'step'\nstep_size = '2 epochs'\ngamma = 0.5";
  EXPECT_EQ(lr_at(table, 20), 8);
  EXPECT_EQ(lr_at(table, 21), 4);
  EXPECT_EQ(lr_at(table, 41), 2);
}

// The rates are those of PyTorch's ReduceLROnPlateau after each of these losses.
TEST(Schedule, APlateauCutsTheRateAsPyTorchDoes) {
  const Schedule schedule(parse_recipe("type='plateau'\nfactor=0.5\npatience=1\nmin_lr=1.5", "r"),
                          8);
  Plateau plateau;
  std::vector<double> rates;
  for (const double loss : {5.0, 4.0, 3.9999, 4.5, 4.2, 3.0, 3.0, 3.0, 3.0, 3.0}) {
    schedule.note(plateau, -loss);
    rates.push_back(schedule.lr(1, {9, 9}, plateau));
  }
  EXPECT_EQ(rates, (std::vector<double>{8, 8, 8, 4, 4, 4, 4, 2, 2, 1.5}));
}

}  // namespace
}  // namespace tutti::test
