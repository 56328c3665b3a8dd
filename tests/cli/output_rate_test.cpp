#include "data/audio/clip.h"
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

/// Has a tone at 4 kHz, and can train models at 8 kHz.
class OutputRate : public testing::Test {
 protected:
  OutputRate() {
    write_ragged_recipe(folder);
    folder.write("low.wav", Audio{4000, {sine(2000, 0.1)}});
  }

  void train(const std::string& changes) const {
    ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out run " + changes), 0));
  }

  Audio enhance(const std::string& arguments) const {
    EXPECT_TRUE(ended_with(run_tutti(folder, "enhance " + arguments + " --out out.wav"), 0));
    return Clip(folder / "out.wav", 0).read_all();
  }

  ScratchFolder folder;
};

TEST_F(OutputRate, IsTheModelsOnlyIfThatLearntToRestoreTreble) {
  for (const auto& [target, rate] : {std::pair("filtered", 4000), {"full", 8000}}) {
    remove_all(folder / "run");
    train(fmt::format("--set \"data.train.augment=[{{type='lowpass', hertz=1800, target='{}'}}]\"",
                      target));
    const Audio out = enhance("run low.wav");
    EXPECT_EQ(out.rate, rate);
    EXPECT_EQ(std::ssize(out.channels[0]), rate / 2);
  }
  EXPECT_EQ(enhance("run low.wav --out-rate 4000").rate, 4000);
  folder.write("high.wav", Audio{16000, {sine(500, 0.01)}});
  EXPECT_EQ(enhance("run high.wav").rate, 16000);
}

TEST_F(OutputRate, AtTheModelsOwnItKeepsAllThatTheModelGave) {
  train("");
  const Audio got = enhance("run low.wav --out-rate 8000");
  folder.write("raised.wav", Clip(folder / "low.wav", 8000).read_all());
  EXPECT_TRUE(all_near(got.channels[0], enhance("run raised.wav").channels[0], 1e-6));
}

TEST_F(OutputRate, AnyOtherStaysAlignedWholeAndLive) {
  train("");
  folder.write("high.wav", Audio{16000, {sine(8000, 0.025)}});
  for (const char* input : {"low.wav", "high.wav"}) {
    for (const Index rate : {3000, 11025, 48000}) {
      const std::string arguments = fmt::format("run {} --out-rate {}", input, rate);
      SCOPED_TRACE(arguments);
      EXPECT_TRUE(all_near(enhance(arguments + " --stream").channels[0],
                           enhance(arguments).channels[0], 1e-4));
      const Samples dry = enhance(arguments + " --dry-mix 1").channels[0];
      ASSERT_EQ(std::ssize(dry), (rate + 1) / 2);
      const Samples tone = sine(std::ssize(dry), 400.0 / static_cast<double>(rate));
      EXPECT_TRUE(all_near(std::span(dry).subspan(rate / 8, rate / 4),
                           std::span(tone).subspan(rate / 8, rate / 4), 1e-3));
    }
  }
}

}  // namespace
}  // namespace tutti::test
