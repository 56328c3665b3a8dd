#include "data/audio/clip.h"
#include "support/program.h"

namespace tutti::test {
namespace {

TEST(Score, AveragesOverFilesAndLeavesOutWhatIsUndefined) {
  const ScratchFolder folder;
  folder.write("ref/a.wav", sine(2000, 0.125));
  folder.write("est/a.wav", sine(2000, 0.125, 0.45));
  folder.write("ref/silent.flac", Samples(2000));
  folder.write("est/silent.wav", Samples(2000, 0.25));
  const Finished run = run_tutti(folder, "score ref est --json");
  ASSERT_TRUE(ended_with(run, 0));
  const nlohmann::json json = run.json();
  EXPECT_EQ(json["files"], 2);
  EXPECT_EQ(json["per_file"][1]["path"], "est/silent.wav");
  EXPECT_TRUE(json["per_file"][1]["snr"].is_null());
  EXPECT_NEAR(json["snr"], 20, 1e-4);
  EXPECT_NEAR(json["per_file"][0]["stft.convergence"], 0.1, 1e-5);
  EXPECT_NEAR(json["l1"], (0.05 * (1 + std::sqrt(2)) / 4 + 0.25) / 2, 1e-7);
  const double terms =
      json["stft.convergence"].get<double>() + json["stft.log_magnitude"].get<double>();
  EXPECT_NEAR(json["loss"], json["l1"].get<double>() + 0.125 * terms, 1e-9);
}

TEST(Score, AveragesOverChannelsAndSurvivesASingleSample) {
  const ScratchFolder folder;
  const Samples signal = uniform_noise(4000, 1, 0.5);
  folder.write("ref/a.wav", Audio{8000, {signal, signal}});
  folder.write("est/a.wav", Audio{8000, {uniform_noise(4000, 1, 0.45), Samples(4000)}});
  folder.write("ref/b.wav", Samples{0.5});
  folder.write("est/b.wav", Samples{0.25});
  const nlohmann::json json = run_tutti(folder, "score ref est --json").json();
  EXPECT_NEAR(json["stoi"], 0.5, 1e-6);
  EXPECT_NEAR(json["estoi"], 0.5, 1e-6);
  EXPECT_NEAR(json["segmental_snr"], 10, 1e-4);
  for (const char* name : {"stoi", "estoi", "segmental_snr", "lsd"}) {
    EXPECT_TRUE(json["per_file"][1].at(name).is_null()) << name;
  }
}

TEST(Score, WritesTheGradientOfARecipesLoss) {
  const ScratchFolder folder;
  folder.write("ref.wav", Audio{8000, {{0, 0}, {0, 0}}});
  folder.write("est.wav", Audio{8000, {{1, -1}, {0, 2}}});
  folder.write("r.toml", "[loss.mine]\ntype = 'l1'\nweight = 2");
  const Finished run =
      run_tutti(folder, "score ref.wav est.wav --recipe r.toml --gradient g.wav --json");
  ASSERT_TRUE(ended_with(run, 0));
  EXPECT_EQ(run.json()["mine"], 1);
  EXPECT_EQ(Clip(folder / "g.wav", 0).read_all().channels,
            (std::vector<Samples>{{0.5, -0.5}, {0, 0.5}}));
  EXPECT_TRUE(
      ended_with(run_tutti(folder, "score ref.wav est.wav --gradient est.wav"), 2, "is an input"));
}

TEST(Score, ComparesAcrossRatesAndWithoutAShortTail) {
  const ScratchFolder folder;
  folder.write("ref.wav", sine(4000, 0.05));
  folder.write("fast.wav", Audio{16000, {sine(8000, 0.025)}});
  folder.write("short.wav", sine(3200, 0.05));
  folder.write("long.wav", Audio{16000, {sine(9001, 0.025)}});
  EXPECT_GT(run_tutti(folder, "score ref.wav long.wav --json").json()["snr"], 40);
  EXPECT_GT(run_tutti(folder, "score ref.wav fast.wav --json").json()["snr"], 40);
  EXPECT_GT(run_tutti(folder, "score ref.wav fast.wav --sample-rate 4000 --json").json()["snr"],
            40);
  EXPECT_TRUE(ended_with(run_tutti(folder, "score ref.wav short.wav"), 2, "has 3200 samples"));
}

TEST(ScoreOfALateEstimate, NamesTheDelay) {
  const ScratchFolder folder;
  Samples signal = uniform_noise(4000, 1);
  folder.write("a.wav", signal);
  std::rotate(signal.begin(), signal.end() - 80, signal.end());
  folder.write("b.wav", signal);
  const Finished run = run_tutti(folder, "score a.wav b.wav --json");
  EXPECT_TRUE(ended_with(run, 0, "b.wav is late by 10 ms"));
  EXPECT_EQ(run.json()["per_file"][0]["delay_ms"], 10);
  EXPECT_FALSE(
      run_tutti(folder, "score a.wav a.wav --json").json()["per_file"][0].contains("delay_ms"));
}

TEST(ScoreOfLossesNamedAlike, KeepsEveryTerm) {
  const ScratchFolder folder;
  folder.write("a.wav", Samples(100, 1));
  folder.write("b.wav", Samples(100, 0.9F));
  const auto json =
      run_tutti(folder, "score a.wav b.wav --json --set 'loss={snr={}, snr_loss={type=\"l1\"}}'")
          .json();
  EXPECT_NEAR(json["snr_loss"].get<double>(), 0.1, 1e-6);
  EXPECT_NEAR(json["snr_loss_loss"].get<double>(), -20, 1e-4);
}

}  // namespace
}  // namespace tutti::test
