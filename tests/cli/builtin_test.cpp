#include "weights/builtin.h"

#include "data/audio/augment/filters.h"
#include "data/audio/clip.h"
#include "support/program.h"
#include "weights/checksum.h"

namespace tutti::test {
namespace {

class BuiltinSpeech : public testing::Test {
 protected:
  Samples enhanced(const std::string& arguments) const {
    EXPECT_TRUE(ended_with(run_tutti(folder, "enhance " + arguments + " --out out.wav"), 0));
    return Clip(folder / "out.wav", 0).read_all().channels[0];
  }

  const ScratchFolder folder;
};

TEST_F(BuiltinSpeech, IsASoundModelFileOfAtMostTwoMegabytes) {
  const std::string bytes(builtin_bytes("builtin:speech"));
  EXPECT_LE(bytes.size(), 2'000'000U);
  EXPECT_EQ(damage_in(folder.write("copy", bytes)), std::nullopt);
  folder.write("in.wav", uniform_noise(3000, 1, 0.1));
  EXPECT_EQ(enhanced("builtin:speech in.wav"), enhanced("copy in.wav"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "enhance builtin:music in.wav --out a.wav"), 2,
                         "use builtin:speech"));
}

TEST_F(BuiltinSpeech, TurnsHissDownInBothBandsWholeAndLiveAndLeavesSilence) {
  const Samples hiss = uniform_noise(96000, 1, 0.05);
  folder.write("in.wav", Audio{48000, {hiss}});
  const Samples whole = enhanced("builtin:speech in.wav");
  EXPECT_TRUE(all_near(enhanced("builtin:speech in.wav --stream"), whole, 1e-5));
  for (const Samples& taps : {band_stop(0, 8000, 48000), band_stop(8000, 24000, 48000)}) {
    const auto energy = [&](const Samples& x) { return energy_of({convolve(x, taps, 960)}); };
    EXPECT_GT(10 * std::log10(energy(hiss) / energy(whole)), 15);
  }
  folder.write("silence.wav", Audio{48000, {Samples(9000)}});
  EXPECT_LT(peak_of({enhanced("builtin:speech silence.wav")}), 1e-6);
}

TEST_F(BuiltinSpeech, ServesWhereverAModelDoes) {
  folder.write_pairs("mine", {900, 1000, 1100});
  const std::string pairs = "'{clean=\"mine/clean\", noisy=\"mine/noisy\"}'";
  for (const std::string& command :
       {"export builtin:speech --onnx a.onnx --stream"s,
        "evaluate builtin:speech --set data.valid=" + pairs, "init fine-tune"s,
        "import fine-tune.toml builtin:speech --out copy"s,
        "train fine-tune.toml --device cpu --set train.steps=1 --set train.batch_size=2 "
        "--set data.segment_seconds=0.1 --unset data.valid_fraction --set data.valid=" +
            pairs}) {
    EXPECT_TRUE(ended_with(run_tutti(folder, command), 0)) << command;
  }
  EXPECT_TRUE(contains(folder.read("runs/fine-tune/recipe.toml"), "\"builtin:speech\""));
}

}  // namespace
}  // namespace tutti::test
