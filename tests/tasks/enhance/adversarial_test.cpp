// fixtures/make_adversarial_fixtures.py wrote what PyTorch computed in float64.
#include "support/same_bits.h"
#include "tasks/experiment.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(AdversarialFollowsPyTorch);

TEST_P(AdversarialFollowsPyTorch, OnBothSidesForTwentySteps) {
  const ScratchFolder folder;
  const SafetensorsReader pairs(fixture("pytorch/pairs.safetensors"));
  std::vector<std::string> set;
  for (const char* side : {"clean", "noisy"}) {
    const Samples all = pairs.read(side);
    for (Index i = 0; i < 4; ++i) {
      const auto first = all.begin() + i * 200;
      folder.write(fmt::format("{}/{}.wav", side, i), Samples(first, first + 200));
    }
    set.push_back(fmt::format("data.train.{}={}", side, (folder / side).string()));
  }
  for (const std::string name : {"least_squares", "hinge"}) {
    SCOPED_TRACE(name);
    const Path recipe = fixture("adversarial/" + name + ".toml");
    const Record record = train(recipe, set, place(3));
    const SafetensorsReader expected(fixture("adversarial/" + name + ".expected.safetensors"));
    for (const std::string term :
         {"loss", "adversarial.generator", "adversarial.feature_matching",
          "adversarial.discriminator", "adversarial.real_score", "adversarial.fake_score"}) {
      const std::vector<double> got = record.series("train." + term);
      EXPECT_TRUE(all_near(Samples(got.begin(), got.end()), expected.read("train." + term), 1e-4))
          << term;
    }
    const auto experiment = read_experiment(load_recipe(recipe, {set}));
    EXPECT_EQ(std::ssize(record.last), experiment->parameters().flat_size());
    for (const NamedTensor& tensor :
         to_state_dict(experiment->trained_parameters(), record.saved.weights)) {
      EXPECT_TRUE(all_near(tensor.values, expected.read(tensor.name), 1e-4)) << tensor.name;
    }
  }
}

TUTTI_ON_EVERY_PATH(AdversarialSameBits);

TEST_P(AdversarialSameBits, FromTheFirstStep) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_adversarial_recipe(folder), {"loss.adversarial.after=0"},
                   {2, 3});
}

TEST_P(AdversarialSameBits, FromALaterStepWithOtherOptimizersAndAnAverage) {
  const ScratchFolder folder;
  expect_same_bits(
      GetParam(), write_adversarial_recipe(folder),
      {"loss.adversarial.after=3", "loss.adversarial.objective=hinge", "train.accumulate=2",
       "loss.adversarial.period_channels=[16, 64]", "loss.adversarial.optimizer={type='muon'}",
       "optimizer={type='sgd', lr=0.1}", "train.ema_decay=0.5", "train.log_every=4"},
      {3});
}

TEST_P(AdversarialSameBits, WithBatchNormInTheModel) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_adversarial_recipe(folder),
                   {"model={type='layers', layers=[{type='conv1d', channels=3}, "
                    "{type='batch_norm'}, {type='conv1d', channels=1}]}"},
                   {3});
}

TUTTI_ON_EVERY_PATH(Phases);

TEST_P(Phases, ADiscriminatorThatDoesNotCountLeavesTheModelAsItWouldBe) {
  const ScratchFolder folder;
  const Path recipe = write_adversarial_recipe(folder);
  const Record plain = train(folder / "ragged.toml", {}, place(1));
  for (const char* key : {"loss.adversarial.weight=0", "loss.adversarial.after=5"}) {
    const Record record = train(recipe, {key}, place(2));
    EXPECT_EQ(record.last, plain.last) << key;
    EXPECT_EQ(record.series("valid.loss"), plain.series("valid.loss")) << key;
  }
  EXPECT_NE(train(recipe, {}, place(1)).last, plain.last);
}

TEST_P(Phases, EachHasItsOwnScheduleFromItsFirstStep) {
  const ScratchFolder folder;
  const Record record =
      train(write_adversarial_recipe(folder),
            {"loss.adversarial.optimizer.lr=0.5", "schedule={type='step', step_size=2, gamma=0.5}"},
            place(1));
  EXPECT_EQ(record.series("train.lr"), (std::vector{3e-3, 3e-3, 1.5e-3, 1.5e-3}));
  EXPECT_EQ(record.series("train.discriminator.lr"), (std::vector{0.5, 0.5, 0.25}));
}

TEST_P(Phases, TheBestModelIsOneThatHasMetTheDiscriminator) {
  const ScratchFolder folder;
  // Without learning, no validation betters the first.
  const Record record = train(write_adversarial_recipe(folder),
                              {"optimizer.lr=0", "loss.adversarial.after=3",
                               "train.validate_every=1", "train.early_stop.patience=2"},
                              place(2));
  EXPECT_EQ(record.best_step, 3);
  EXPECT_EQ(record.rows.size(), 4U);
}

TEST_P(Phases, ARefusedOneRefusesTheWholeStep) {
  const ScratchFolder folder;
  const Path recipe = write_adversarial_recipe(folder);
  // After one step the discriminator's gradient overflows, and the model's is still sound.
  const Record record = train(recipe,
                              {"loss.adversarial.after=1", "loss.adversarial.weight=0",
                               "loss.adversarial.optimizer={type='sgd', lr=1e4}"},
                              place(2));
  ASSERT_EQ(record.refusals.size(), 3U);
  EXPECT_TRUE(contains(record.refusals[0], "discriminator."));
  const std::string one_step = "train={batch_size=7, shards=5, steps=1}";
  // At that rate the gradients are shifted, and so round otherwise. A step would move by 3e-3.
  EXPECT_TRUE(
      all_near(record.last, train(folder / "ragged.toml", {one_step}, place(1)).last, 1e-6));
}

}  // namespace
}  // namespace tutti::test
