#include <sndfile.h>

#include "data/audio/clip.h"
#include "support/program.h"
#include "weights/safetensors.h"

namespace tutti::test {
namespace {

/// Has a model, imported from PyTorch's weights.
class Enhance : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(fixture("pytorch"), folder.path());
    ASSERT_TRUE(
        ended_with(run_tutti(folder, "import adam.toml adam.start.safetensors --out model"), 0));
  }

  Finished enhance(const std::string& arguments) const {
    return run_tutti(folder, "enhance model " + arguments);
  }

  /// The first two examples of a fixture, as the channels of a recording.
  static Audio two_examples(const std::string& file, const std::string& name) {
    const Samples all = SafetensorsReader(fixture("pytorch/" + file)).read(name);
    return {
        8000,
        {Samples(all.begin(), all.begin() + 200), Samples(all.begin() + 200, all.begin() + 400)}};
  }

  void expect_pytorchs_output(const std::string& model) const {
    folder.write("in.wav", two_examples("pairs.safetensors", "noisy"));
    ASSERT_TRUE(ended_with(run_tutti(folder, "enhance '" + model + "' in.wav --out out.wav"), 0));
    const Audio got = Clip(folder / "out.wav", 0).read_all();
    const Audio wanted = two_examples("adam.expected.safetensors", "output");
    EXPECT_TRUE(all_near(got.channels.at(0), wanted.channels[0], 1e-6));
    EXPECT_TRUE(all_near(got.channels.at(1), wanted.channels[1], 1e-6));
  }

  ScratchFolder folder;
};

TEST_F(Enhance, AnImportedModelGivesPyTorchsOutputOnEachChannel) {
  expect_pytorchs_output("model");
}

TEST_F(Enhance, ARunFolderOfFormatOneStillOpens) { expect_pytorchs_output(fixture("run-v1")); }

TEST_F(Enhance, AFolderIsMirroredWithEveryFilesRateLengthAndFormat) {
  folder.write("in/deep/a.flac", Audio{44100, {sine(1234, 0.01), sine(1234, 0.02)}});
  folder.write("in/b.wav", Samples{0.5});
  folder.write("in/silent.wav", Samples(100));
  ASSERT_TRUE(ended_with(enhance("in --out out"), 0));
  const AudioInfo info = probe_audio(folder / "out/deep/a.flac");
  EXPECT_EQ(std::tuple(info.frames, info.rate, info.channels, info.format),
            std::tuple(1234, 44100, 2, SF_FORMAT_FLAC | SF_FORMAT_PCM_16));
  EXPECT_EQ(probe_audio(folder / "out/b.wav").frames, 1);
  EXPECT_EQ(Clip(folder / "out/silent.wav", 0).read(0, {0, 100}), Samples(100));
}

TEST_F(Enhance, NothingIsWrittenOverAnInputOrOverAnotherOutput) {
  folder.write("x/a.wav", sine(100, 0.01));
  folder.write("y/a.wav", sine(100, 0.02));
  const std::string before = folder.read("x/a.wav");
  EXPECT_TRUE(ended_with(enhance("x --out y/../x"), 2, "is an input"));
  EXPECT_TRUE(ended_with(enhance("x y --out z"), 2, "would both be written"));
  EXPECT_TRUE(ended_with(enhance("x/a.wav y/a.wav --out z.wav"), 2, "is one file"));
  EXPECT_TRUE(ended_with(enhance("x/a.wav --out z"), 2, "audio extension"));
  EXPECT_EQ(folder.read("x/a.wav"), before);
}

TEST_F(Enhance, ImportNamesWhatDoesNotFit) {
  EXPECT_TRUE(ended_with(run_tutti(folder, "import sgd.toml adam.start.safetensors --out m"), 2,
                         "its encoder.0.0.weight is [2, 1, 8], but the model's is [2, 1, 5]"));
}

}  // namespace
}  // namespace tutti::test
