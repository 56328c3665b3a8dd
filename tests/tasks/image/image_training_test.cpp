#include "cpu/cpu_device.h"
#include "support/images.h"
#include "support/same_bits.h"
#include "tasks/experiment.h"
#include "weights/state_dict.h"

namespace tutti::test {
namespace {

/// Against PyTorch in float64, and scikit-learn; fixtures/make_image_fixtures.py wrote the files.
void expect_to_follow(const std::string& name, std::vector<Placement> placements) {
  SCOPED_TRACE(name);
  const Path recipe = fixture("pytorch-images/" + name + ".toml");
  const Record record = train(recipe, {}, std::move(placements));
  const auto experiment = read_experiment(load_recipe(recipe));
  FileIndex files;
  experiment->survey(files, Scrutiny::Usual);
  std::map<std::string, Samples> got;
  for (NamedTensor& tensor : to_state_dict(experiment->parameters(), record.last)) {
    got[tensor.name] = std::move(tensor.values);
  }
  const SafetensorsReader expected(fixture("pytorch-images/" + name + ".expected.safetensors"));
  for (const auto& entry : expected.entries()) {
    const std::string& key = entry.first;
    const Samples wanted = expected.read(key);
    const std::vector<double> series = record.series(key);
    if (!series.empty()) got[key].assign(series.begin(), series.end());
    const double tolerance = series.empty() ? 2e-5 : 1e-4;
    EXPECT_TRUE(all_near(got[key], wanted, tolerance * std::max(1.0F, std::abs(wanted.front()))))
        << key;
  }
}

TUTTI_ON_EVERY_DEVICE(ImagesFollowsPyTorch);

TEST_P(ImagesFollowsPyTorch, InWeightsRunningStatisticsAndScoresOnThreeReplicas) {
  for (const char* name : {"cnn", "frozen", "unet", "residual", "atrous", "fcn8"}) {
    expect_to_follow(name, place(3));
  }
}

/// Seven images are a batch of five and a ragged one of two, which leaves a shard empty.
Path write_image_recipe(const ScratchFolder& folder, bool masks, Index side, Index classes = 2) {
  const ToyImages toy{.count = 7, .size = {side, side}, .classes = classes};
  (masks ? write_toy_masks : write_toy_classes)(folder / "toy", toy);
  const char* split = masks ? "images = 'toy/images'\nmasks = 'toy/masks'" : "images = 'toy'";
  return folder.write("images.toml", fmt::format(R"(
task = "{0}"
[data]
size = {1}
[data.train]
{2}
augment = [{{ type = "crop" }}, {{ type = "flip" }}, {{ type = "rotate90" }}]
[data.valid]
{2}
[loss.{3}]
[train]
batch_size = 5
shards = 3
epochs = 1
log_every = 1
)",
                                                 masks ? "segment" : "classify", side, split,
                                                 masks ? "dice" : "cross_entropy"));
}

TUTTI_ON_EVERY_PATH(ImageSameBits);

TEST_P(ImageSameBits, ForACnnWithDropoutAccumulationAndAnAverage) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_image_recipe(folder, false, 10, 3),
                   {"model={type='cnn', filters=[2, 3], dense=[4]}", "train.accumulate=2",
                    "train.ema_decay=0.9", "loss.cross_entropy.label_smoothing=0.1"},
                   {2, 3});
}

TEST_P(ImageSameBits, ForEachFormOfUNet) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, true, 6);
  for (const char* form : {"attention=true", "block='residual'", "block='atrous', dilations=[2]"}) {
    expect_same_bits(
        GetParam(), recipe,
        {fmt::format("model={{type='unet', filters=[2, 2], {}}}", form), "loss.bce={}"},
        GetParam().starts_with("cuda") ? std::vector{3} : std::vector{2, 3});
  }
}

TEST_P(ImageSameBits, ForAStackOfLayersOnImagesAndOnAudio) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_image_recipe(folder, true, 6, 3),
                   {"data.classes=3", "loss.cross_entropy={}", R"(model={type='layers', layers=[
    {type='conv2d', channels=4, kernel=3, padding='same', name='first'}, {type='avg_pool'},
    {type='batch_norm'}, {type='dropout', p=0.2}, {type='conv_transpose2d', channels=4, kernel=2, stride=2, groups=2, name='up'},
    {type='concat', from=['first', 'up']}, {type='leaky_relu'}, {type='conv2d'}]})"},
                   {2, 3});
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"train.epochs=1", "loss={l1={}}", R"(model={type='layers', layers=[
    {type='conv1d', channels=4, kernel=32, stride=16}, {type='batch_norm'}, {type='dropout'}, {type='lstm', hidden=2},
    {type='conv_transpose1d', kernel=32, stride=16}, {type='sigmoid', name='gain'}, {type='multiply', from=['input', 'gain']}]})"},
                   {3});
}

constexpr const char* kResidualStack = R"(model={type='layers', layers=[
    {type='conv2d', channels=4, kernel=3}, {type='relu'}, {type='batch_norm', name='skip'},
    {type='conv2d', channels=4, kernel=1}, {type='batch_norm', name='branch'},
    {type='add', from=['branch', 'skip']}, {type='relu'}, {type='flatten'}, {type='linear'}]})";

TEST_P(ImageSameBits, WithFusedBatchNormOverAllShardsOrOverEach) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, false, 6);
  for (const char* sync : {"train.sync_batch_norm=true", "train.sync_batch_norm=false"}) {
    expect_same_bits(GetParam(), recipe, {kResidualStack, sync, "train.epochs=2"}, {2, 3});
  }
}

TEST(ImageTraining, BatchNormOverEachShardActsLikeMicroBatchesButPoolsItsStatistics) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, false, 6);
  const auto first_step = [&](const std::string& keys) {
    return train(recipe, {kResidualStack, "train={batch_size=6, steps=1, " + keys + "}"},
                 place_on("cpu", 1));
  };
  const Record apart = first_step("shards=3, sync_batch_norm=false");
  const Record synced = first_step("shards=3");
  const Record in_turn = first_step("shards=1, accumulate=3");
  for (const char* key : {"train.loss", "train.gradient_norm"}) {
    EXPECT_NEAR(apart.series(key).at(0), in_turn.series(key).at(0), 1e-5) << key;
    EXPECT_GT(std::abs(apart.series(key).at(0) - synced.series(key).at(0)), 1e-3) << key;
  }
  // The first norm's input does not depend on how anything is normalised.
  const auto experiment = read_experiment(load_recipe(recipe, {{kResidualStack}}));
  FileIndex files;
  experiment->survey(files, Scrutiny::Usual);
  int compared = 0;
  for (const Parameter& parameter : experiment->parameters().all()) {
    if (!parameter.statistic || ++compared > 2) continue;
    EXPECT_TRUE(all_near(slice(std::span(apart.last), parameter),
                         slice(std::span(synced.last), parameter), 1e-7));
  }
  EXPECT_EQ(compared, 4);
}

void expect_large_models_to_hold(const std::string& kind) {
  expect_to_follow("resnet", place_on(kind, 3));
  const ScratchFolder folder;
  // The last layers normalise just two values. With the usual eps, their gradients often pass the
  // limit of a million, as they do in PyTorch.
  expect_same_bits(kind, write_image_recipe(folder, false, 12),
                   {"model={type='resnet', depth=18, eps=0.01}"}, {2, 3});
  const ScratchFolder other;
  expect_same_bits(kind, write_image_recipe(other, true, 32),
                   {"model={type='fcn8', filters=[2, 2, 8, 32, 32]}"}, {2, 3});
}

TEST(LargeImageModels, FollowPyTorchAndKeepTheirBits) { expect_large_models_to_hold("cpu"); }

TUTTI_DEVICE_SUITE(ImagesOnAGpu, "cuda_fast");

// These need a real GPU's speed, so only gpu-check runs them.
TEST_P(ImagesOnAGpu, DISABLED_AtFullSize) {
  expect_large_models_to_hold(GetParam());
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_image_recipe(folder, true, 256), {"model.type=unet"}, {3});
}

// Every replica gets a part of these 40,000 weights, and the layers are large enough for Winograd.
TEST(CpuSameBits, WhetherReplicasShareTheModelOrHoldOneEach) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, true, 16);
  const std::vector<std::string> set{"model={type='unet', filters=[16, 48], freeze=['*.0.*']}",
                                     "train.ema_decay=0.9", "optimizer.clip_norm=0.01",
                                     "train.epochs=2"};
  const Tamper spoil = [](Index epoch, auto examples, Samples& pixels) {
    if (epoch == 1 && std::ranges::count(examples, 3) > 0) pixels[5] = 1e30F;
  };
  std::vector<Placement> apart = place_on("cpu", 3);
  apart[1].device = std::make_shared<CpuDevice>();
  const Record shared = train(recipe, set, place_on("cpu", 3), spoil);
  const Record unshared = train(recipe, set, std::move(apart), spoil);
  EXPECT_EQ(shared.refusals.size(), 1U);
  EXPECT_GT(shared.last.size(), 40'000U);
  EXPECT_TRUE(same_bits(shared, unshared));
  EXPECT_EQ(shared.saved.optimizer, unshared.saved.optimizer);
  EXPECT_EQ(shared.last, train(recipe, set, place_on("cpu", 1), spoil).last);
}

TEST(ImageTraining, ARefusedStepLeavesTheRunningStatisticsAlone) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, false, 10);
  std::vector<std::string> set{"model={type='cnn', filters=[2]}", "train.batch_size=7"};
  const Record sound = train(recipe, set, place_on("cpu", 2));
  set.emplace_back("train.epochs=2");
  const Record refused =
      train(recipe, set, place_on("cpu", 2), [](Index epoch, auto examples, Samples& pixels) {
        if (epoch == 2 && std::ranges::count(examples, 3) > 0) pixels[5] = 1e30F;
      });
  ASSERT_EQ(refused.refusals.size(), 1U);
  EXPECT_TRUE(
      contains(refused.refusals[0], "the forward pass of batch_norm (at blocks.0.bn.weight)"));
  EXPECT_EQ(refused.last, sound.last);
}

TEST(ImageTraining, TheAverageWeighsEachStepByItsAge) {
  const ScratchFolder folder;
  const Path recipe = write_image_recipe(folder, false, 10);
  const std::string model = "model={type='cnn', filters=[2]}";
  const Samples first =
      train(recipe, {model, "train={batch_size=5, steps=1}"}, place_on("cpu", 1)).last;
  const Record plain = train(recipe, {model, "train={batch_size=5, steps=2}"}, place_on("cpu", 1));
  const Record averaged =
      train(recipe, {model, "train={batch_size=5, steps=2, ema_decay=0.5}"}, place_on("cpu", 1));
  Samples wanted = plain.last;
  for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = (0.5F * first[i] + wanted[i]) / 1.5F;
  EXPECT_TRUE(all_near(averaged.last, wanted, 1e-6));
  EXPECT_EQ(averaged.series("train.loss"), plain.series("train.loss"));
  EXPECT_NE(averaged.series("valid.loss"), plain.series("valid.loss"));
}

}  // namespace
}  // namespace tutti::test
