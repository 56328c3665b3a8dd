#include <csignal>

#include "run/run_files.h"
#include "support/program.h"
#include "support/training.h"
#include "weights/safetensors.h"

namespace tutti::test {
namespace {

class AdversarialRun : public testing::Test {
 protected:
  AdversarialRun() { write_adversarial_recipe(folder); }

  Finished train(const std::string& arguments) const {
    return run_tutti(folder, "train adversarial.toml " + arguments);
  }

  ScratchFolder folder;
};

TEST_F(AdversarialRun, KillsAndPausesOnAnyReplicasChangeNothing) {
  const std::string run = "--set train.epochs=60 --set train.checkpoint_every=3 --resume --out ";
  ASSERT_TRUE(ended_with(train(run + "whole --replicas 1"), 0));
  ASSERT_TRUE(ended_with(train(run + "run --stop-after 1"), 75));
  for (Index replicas = 1; replicas <= 3; ++replicas) {
    Running job(folder,
                fmt::format("{} train adversarial.toml {}run --replicas {} --stop-after 119",
                            tutti_command(), run, replicas));
    job.wait_until([&] {
      return std::ranges::count(text_if_any(folder / "run/metrics.jsonl"), '\n') > 10 * replicas;
    });
    job.signal(SIGKILL);
    job.finish();
  }
  ASSERT_TRUE(ended_with(train(run + "run"), 0, "resuming from"));
  EXPECT_TRUE(same_results(folder, "whole", "run"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "verify adversarial.toml --replicas 1,2,3"), 0));
}

TEST_F(AdversarialRun, OnlyCheckpointsHoldTheDiscriminator) {
  ASSERT_TRUE(ended_with(train("--out run"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "train ragged.toml --out plain"), 0));
  EXPECT_EQ(file_size(folder / "run/best.safetensors"),
            file_size(folder / "plain/best.safetensors"));
  const std::string checkpoint = "run/checkpoints/step-00000004.safetensors";
  EXPECT_TRUE(SafetensorsReader(folder / checkpoint)
                  .entries()
                  .contains("tutti.discriminator.periods.0.0.weight_v"));
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance " + checkpoint + " valid/noisy --out a"), 0));
  ASSERT_TRUE(ended_with(run_tutti(folder, "enhance run/last.safetensors valid/noisy --out b"), 0));
  EXPECT_TRUE(folder.read("a/0.wav") == folder.read("b/0.wav"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "evaluate run"), 0));
}

TEST_F(AdversarialRun, TheLogAndTheReportShowBothSidesAndTheStoredRecipeRepeatsThem) {
  ASSERT_TRUE(ended_with(train("--out run"), 0));
  const std::vector<Json> log = RunFiles(folder / "run").read_log();
  for (const std::string key : {"adversarial.generator", "adversarial.discriminator",
                                "adversarial.real_score", "discriminator.gradient_norm"}) {
    EXPECT_FALSE(log.at(0).contains("train." + key));
    EXPECT_TRUE(log.at(1).at("train." + key).is_number());
    EXPECT_TRUE(contains(folder.read("run/report.html"), "<b>" + key + "</b>"));
  }
  ASSERT_TRUE(ended_with(run_tutti(folder, "train run/recipe.toml --out again"), 0));
  EXPECT_TRUE(same_results(folder, "run", "again"));
}

TEST_F(AdversarialRun, BadKeysAreRefusedByName) {
  for (const auto& [change, message] : std::map<std::string, std::string>{
           {"loss.adversarial.objective=wasserstein", "least_squares"},
           {"loss.adversarial.period=2", R"(did you mean "periods"?)"},
           {"loss.adversarial.periods=[500]", "shorter than a discriminator's period"},
           {"loss.adversarial.hop_sizes=[17]", "at most half"},
           {"loss.adversarial.optimizer.rate=1", "rate"},
           {"loss.adversarial={periods=[], fft_sizes=[]}", "has no discriminator"},
           {"loss={adversarial={}}", "beside the adversarial one"},
           {"loss.other.type=adversarial", "second adversarial loss"},
           {"loss.stoi={}", "raise data.segment_seconds"}}) {
    EXPECT_TRUE(ended_with(train("--set '" + change + "'"), 2, message));
  }
  EXPECT_TRUE(ended_with(train("--set loss.adversarial.after=9"), 0, "past the end of the run"));
}

}  // namespace
}  // namespace tutti::test
