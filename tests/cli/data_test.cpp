#include "data/audio/clip.h"
#include "data/image/io/image_file.h"
#include "support/images.h"
#include "support/program.h"

namespace tutti::test {
namespace {

Channels channels_in(const Path& path) { return Clip(path, 0).read_all().channels; }

/// A linear map between channels, on one stereo pair of half a segment.
void write_stereo_recipe(const ScratchFolder& folder) {
  folder.write("clean/a.wav", Audio{8000, {sine(100, 0.02), sine(100, 0.05)}});
  folder.write("noisy/a.wav", Audio{8000, {sine(100, 0.05), sine(100, 0.02)}});
  folder.write("r.toml", R"(
task = "enhance"
model = { type = "layers", normalize = false, layers = [{ type = "linear" }] }
loss.l1 = {}
optimizer.lr = 0.05
schedule.type = "cosine"
train = { batch_size = 1, steps = 150, validate_every = 150, checkpoint_every = 150 }
[data]
sample_rate = 8000
segment_seconds = 0.025
channel_mode = "joint"
train = { clean = "clean", noisy = "noisy" }
)");
}

TEST(ChannelModes, AJointModelLearnsToSwapChannelsAndRefusesMono) {
  const ScratchFolder folder;
  write_stereo_recipe(folder);
  ASSERT_TRUE(ended_with(run_tutti(folder, "train r.toml --out run"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "import r.toml run/last.safetensors --out model"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance model noisy/a.wav --out out.wav"), 0));
  EXPECT_TRUE(all_near(channels_in(folder / "out.wav").at(0), sine(100, 0.02), 0.02));
  EXPECT_TRUE(all_near(channels_in(folder / "out.wav").at(1), sine(100, 0.05), 0.02));
  folder.write("mono.wav", Samples(9));
  EXPECT_TRUE(ended_with(run_tutti(folder, "enhance run mono.wav --out out.wav"), 2,
                         "mono.wav has 1 channel, but the model takes 2"));
}

TEST(ChannelModes, AMixModelWritesTheCleanedMeanToEveryChannel) {
  const ScratchFolder folder;
  write_stereo_recipe(folder);
  ASSERT_TRUE(ended_with(
      run_tutti(folder, "train r.toml --out run --set data.channel_mode=mix --set train.steps=1"),
      0));
  folder.write("in/stereo.wav", Audio{8000, {{0, 1}, {0.5, 0}}});
  folder.write("in/mean.wav", Samples{0.25, 0.5});
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance run in --out out"), 0));
  EXPECT_EQ(channels_in(folder / "out/stereo.wav"),
            Channels(2, channels_in(folder / "out/mean.wav").at(0)));
}

TEST(Augmented, ResumeNoticesAnotherRoomOrPairNoise) {
  const ScratchFolder folder;
  write_stereo_recipe(folder);
  const std::string train =
      "train r.toml --out run --resume --stop-after 1 --set \"data.train={clean='clean', "
      "noise={clean='clean', noisy='noisy'}, augment=[{type='reverb', responses='room.wav'}]}\"";
  folder.write("room.wav", Samples{1, 0.5});
  ASSERT_TRUE(ended_with(run_tutti(folder, train), 75));
  folder.write("room.wav", Samples{1, 0.25});
  folder.write("noisy/a.wav", Audio{8000, {Samples(100), Samples(100)}});
  const Finished run = run_tutti(folder, train);
  EXPECT_TRUE(ended_with(run, 2, "room.wav has other contents"));
  EXPECT_TRUE(contains(run.err, "noisy/a has other contents"));
}

TEST(CheckSamples, AreTheAugmentedExamplesAndNeverReplaceAnInput) {
  const ScratchFolder folder;
  write_stereo_recipe(folder);
  const Finished run = run_tutti(
      folder, "check r.toml --json --samples s --set \"data.train.augment={type='gain', db=20}\"");
  ASSERT_TRUE(ended_with(run, 0));
  EXPECT_TRUE(contains(run.json()["samples"].at(0)["origin"], "noisy/a.wav"));
  EXPECT_TRUE(all_near(channels_in(folder / "s/1-noisy.wav").at(1), sine(100, 0.02, 5), 1e-5));
  EXPECT_TRUE(all_near(channels_in(folder / "s/1-clean.wav").at(1), sine(100, 0.05, 5), 1e-5));
  EXPECT_TRUE(ended_with(
      run_tutti(folder, "check r.toml --samples s --set \"data.train={clean='s', noise='s'}\""), 2,
      "is an input"));
}

TEST(CheckSamples, ShowAnImageAndItsMaskWithoutNormalisation) {
  const ScratchFolder folder;
  write_toy_masks(folder.path(), {.count = 1});
  folder.write("r.toml", R"(
task = "segment"
data = { size = 16, mean = 0.4, std = 0.2, train = { images = "images", masks = "masks" } }
model = { type = "unet", filters = [2, 2] }
loss.bce = {}
train = { batch_size = 1, steps = 1 }
)");
  ASSERT_TRUE(ended_with(run_tutti(folder, "check r.toml --samples s"), 0));
  EXPECT_EQ(read_image(folder / "s/1-image.png", 3), read_image(folder / "images/0.png", 3));
  EXPECT_EQ(read_image(folder / "s/1-mask.png", 1), read_image(folder / "masks/0.png", 1));
}

}  // namespace
}  // namespace tutti::test
