#include "support/same_bits.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(AudioDataSameBits);

std::string every_augmentation(const ScratchFolder& folder) {
  return fmt::format(
      "data.train.augment=[{{type='reverb', responses='{}'}}, {{type='shift', seconds=0.005}}, "
      "{{type='remix'}}, {{type='band_mask'}}, {{type='gain'}}, {{type='clip'}}, "
      "{{type='lowpass'}}, {{type='speed', of='noise'}}, {{type='eq'}}, {{type='eq', of='noise'}}, "
      "{{type='room', rt60=0.05}}, {{type='babble'}}, {{type='hum'}}, {{type='clicks'}}, "
      "{{type='mute', of='speech', probability=0.3}}, "
      "{{type='mute', of='noise', probability=0.3}}]",
      folder.write("room.wav", uniform_noise(90, 1)).string());
}

/// In place of the ragged recipe's training pairs.
void make_stereo(const ScratchFolder& folder) {
  for (Index i = 0; i < 5; ++i) {
    const Index length = 70 + 90 * i;
    const Samples tone = sine(length, 0.02);
    folder.write(fmt::format("train/clean/{}.wav", i), Audio{8000, {tone, sine(length, 0.05)}});
    folder.write(fmt::format("train/noisy/{}.wav", i),
                 Audio{8000, {uniform_noise(length, i), tone}});
  }
}

TEST_P(AudioDataSameBits, WithBadFilesSkippedAndLossyOnesAtOtherRates) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  folder.write("train/noisy/1.wav", Samples{0, NAN});
  folder.write("train/clean/more.flac", Audio{16000, {sine(700, 0.02)}});
  folder.write("train/noisy/more.mp3", Audio{16000, {uniform_noise(700, 1, 0.3)}});
  expect_same_bits(GetParam(), recipe, {"data.on_error=skip"}, {3});
}

TEST_P(AudioDataSameBits, WithEveryAugmentationOnAGrid) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {every_augmentation(folder), "data.stride_seconds=0.015"}, {3});
}

TEST_P(AudioDataSameBits, WithWeightsPairNoiseGroupsAndADownmix) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  make_stereo(folder);
  const std::string mixed = fmt::format(
      "data.train={{clean=[{{path='{0}/train/clean', weight=1.5}}, '{0}/valid/clean'], "
      "noise=['builtin:pink', {{clean='{0}/train/clean', noisy='{0}/train/noisy', weight=3}}], "
      "augment=[{{type='noise', probability=0.7}}]}}",
      folder.path().string());
  expect_same_bits(GetParam(), recipe,
                   {"data={sample_rate=8000, segment_seconds=0.02, valid_fraction=0.4, "
                    "group_by='\\d', channel_mode='mix'}",
                    mixed},
                   {3});
}

TEST_P(AudioDataSameBits, WithJointChannels) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  make_stereo(folder);
  const std::vector<std::string> set{
      "data={sample_rate=8000, segment_seconds=0.02, channel_mode='joint'}",
      fmt::format("data.train={{clean='{0}/clean', noise=['{0}/noisy', '{0}/../valid/noisy']}}",
                  (folder / "train").string()),
      fmt::format("data.valid={{clean='{0}/clean', noisy='{0}/noisy'}}",
                  (folder / "train").string()),
      every_augmentation(folder), "loss.stft.sum_difference=true"};
  expect_same_bits(GetParam(), recipe, set, {3});
}

}  // namespace
}  // namespace tutti::test
