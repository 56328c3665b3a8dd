// What training does beside the recipe's loss: it finds the signal's sign first, holds its level,
// and sums small gradients finely enough.
#include <fmt/format.h>

#include "data/audio/clip.h"
#include "support/same_bits.h"

namespace tutti::test {
namespace {

/// One weight and one bias, on tones in a little noise.
Path write_gain_recipe(const ScratchFolder& folder, const std::string& loss) {
  folder.write_pairs("p", {200, 200});
  return folder.write("gain.toml", R"(
task = "enhance"
data = { sample_rate = 8000, segment_seconds = 0.025, train = { clean = "p/clean", noisy = "p/noisy" } }
model = { type = "layers", normalize = false, layers = [{ type = "linear" }] }
optimizer.lr = 0.05
schedule.type = "cosine"
train = { batch_size = 2, shards = 1, steps = 300, validate_every = 300, checkpoint_every = 300 }
)" + loss);
}

constexpr const char* kStft =
    "loss.stft = { fft_sizes = 64, hop_sizes = 32, win_lengths = 64, log_magnitude = 0 }\n";

float learnt_gain(const Path& recipe, int seed, std::vector<std::string> set = {}) {
  set.push_back("seed=" + std::to_string(seed));
  return train(recipe, set, place_on("cpu", 1)).last.at(0);
}

TEST(PhaseWarmup, NoSeedEndsUpsideDown) {
  const ScratchFolder folder;
  for (const std::string& loss : {kStft + "loss.l1.weight = 0.01"s, std::string(kStft)}) {
    const Path recipe = write_gain_recipe(folder, loss);
    int inverted_without = 0;
    for (int seed = 0; seed < 6; ++seed) {
      EXPECT_GT(learnt_gain(recipe, seed), 0) << seed;
      inverted_without += learnt_gain(recipe, seed, {"train.phase_warmup_steps=0"}) < 0 ? 1 : 0;
    }
    EXPECT_GT(inverted_without, 0);
  }
}

TEST(LevelAnchor, SiSdrAloneGivesTheCleanSignalsLevelAndSign) {
  const ScratchFolder folder;
  const Path recipe = write_gain_recipe(folder, "loss.si_sdr = {}");
  double cross = 0;
  double energy = 0;
  for (const char* name : {"0.wav", "1.wav"}) {
    const Samples clean = Clip(folder / "p/clean" / name, 0).read(0, {0, 200});
    const Samples noisy = Clip(folder / "p/noisy" / name, 0).read(0, {0, 200});
    for (std::size_t t = 0; t < clean.size(); ++t) {
      cross += clean[t] * noisy[t];
      energy += noisy[t] * noisy[t];
    }
  }
  for (int seed = 0; seed < 6; ++seed) {
    const Samples weights =
        train(recipe, {"seed=" + std::to_string(seed)}, place_on("cpu", 1)).last;
    EXPECT_NEAR(weights.front(), cross / energy, 0.03) << seed;
    // The bias.
    EXPECT_LT(std::abs(*std::ranges::max_element(weights.begin() + 1, weights.end(), {},
                                                 [](float x) { return std::abs(x); })),
              0.02);
  }
}

// Adam's step does not depend on the gradient's scale, where eps shrinks with it.
TEST(GradientScale, TinyGradientsMoveTheWeightsAsLargeOnesDo) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto weights = [&](double scale) {
    return train(recipe,
                 {fmt::format("loss={{l2={{weight={:.17e}}}}}", scale),
                  fmt::format("optimizer.eps={:.17e}", 1e-6 * scale), "optimizer.clip_norm=1e9",
                  "optimizer.lr=1e-3"},
                 place_on("cpu", 2))
        .last;
  };
  // A power of two, so that floats round alike.
  EXPECT_TRUE(all_near(weights(0x1p-20), weights(1), 1e-7));
  // Now the squares of the gradients underflow. Four steps of 1e-3 still go no further than that.
  const Samples start = train(recipe, {"optimizer.lr=0"}, place_on("cpu", 1)).last;
  EXPECT_TRUE(all_near(weights(0x1p-70), start, 4.1e-3));
  EXPECT_FALSE(all_near(weights(0x1p-70), start, 3e-3));
}

TEST(GradientScale, AGradientThatOutgrowsItsScaleIsSummedAgainAndNotRefused) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto run = [&](const std::string& eps) {
    const auto louder = [](Index epoch, auto /*examples*/, Samples& noisy) {
      for (float& sample : noisy) sample *= epoch == 2 ? 300 : 1;
    };
    return train(recipe, {"loss={l2={}}", "optimizer={lr=0, eps=" + eps + "}"}, place_on("cpu", 2),
                 louder);
  };
  const Record fine = run("1e-25");
  const std::vector<double> norms = run("1e-8").series("train.gradient_norm");
  EXPECT_TRUE(fine.refusals.empty());
  ASSERT_GT(norms.at(2), 1000 * norms.at(1));
  for (std::size_t i = 0; i < norms.size(); ++i) {
    EXPECT_NEAR(fine.series("train.gradient_norm").at(i), norms[i], 1e-6 * norms[i]);
  }
}

TUTTI_ON_EVERY_PATH(SteeredSameBits);

TEST_P(SteeredSameBits, WithAShiftedGradientAnAnchorAndDegradedValidation) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const std::string clean = (folder / "train/clean").string();
  expect_same_bits(GetParam(), recipe,
                   {"loss.si_sdr={}", "optimizer.eps=1e-20", "train.phase_warmup_steps=3",
                    "data.train={clean='" + clean + "', augment={type='clip', probability=0.5}}",
                    "data.valid={clean='" + clean + "'}"},
                   {2, 3});
}

}  // namespace
}  // namespace tutti::test
