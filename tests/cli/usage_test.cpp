#include <sndfile.h>

#include "cuda/backend.h"
#include "support/program.h"

namespace tutti::test {
namespace {

TEST(Usage, EveryCommandHasHelpWithAnExample) {
  const ScratchFolder folder;
  for (const std::string command :
       {"init", "check", "train", "enhance", "score", "verify", "compare", "predict", "evaluate",
        "import", "export", "bench"}) {
    const Finished run = run_tutti(folder, command + " --help");
    EXPECT_EQ(run.status, 0);
    EXPECT_TRUE(contains(run.out, "\n  tutti " + command + " "));
    EXPECT_TRUE(ended_with(run_tutti(folder, command), 2, "is required"));
  }
  EXPECT_TRUE(ended_with(run_tutti(folder, ""), 2, "Usage"));
}

TEST(Usage, TheVersionAgreesWithWhatIsLoaded) {
  const ScratchFolder folder;
  const std::string version = run_tutti(folder, "--version").out;
  const nlohmann::json doctor = run_tutti(folder, "doctor --device cpu --json").json();
  EXPECT_TRUE(version.starts_with(doctor["build"].get<std::string>() + "\n"));
  EXPECT_TRUE(contains(version, doctor["libraries"][0]));
  std::string sndfile = sf_version_string();
  std::ranges::replace(sndfile, '-', ' ');
  EXPECT_TRUE(contains(version, sndfile));
  EXPECT_EQ(version.find(" ,"), std::string::npos) << "a library lacks its version";
  EXPECT_EQ(static_cast<bool>(contains(version, "cuda     not in this build")),
            find_cuda().reason == "this build has no CUDA");
}

TEST(Usage, InitWritesATemplateThatWorksAndNeverOverwrites) {
  const ScratchFolder folder;
  ASSERT_TRUE(ended_with(run_tutti(folder, "init denoiser"), 0));
  EXPECT_TRUE(ended_with(run_tutti(folder, "init quickstart denoiser.toml"), 2, "already exists"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "init other"), 2, "cnn, conv-tasnet, crn, denoiser, "));
  folder.write_pairs("corpus", std::vector<Index>(60, 10));
  const Finished check = run_tutti(folder, "check denoiser.toml --json");
  ASSERT_TRUE(ended_with(check, 0));
  EXPECT_EQ(check.json()["parameters"], 18'867'937);
}

TEST(Usage, BenchNeedsNeitherFilesNorForTheLossAModel) {
  const ScratchFolder folder;
  folder.write("loss.toml",
               "data = { sample_rate = 8000, segment_seconds = 0.2 }\n"
               "train.batch_size = 3\n[loss.stft]");
  ASSERT_TRUE(ended_with(run_tutti(folder, "init quickstart"), 0));
  folder.write("absent.toml", "extends = 'quickstart.toml'\ndata.train.clean = 'absent'");
  for (const char* arguments : {"loss.toml --loss-only", "absent.toml --set train.batch_size=2"}) {
    const Finished run = run_tutti(folder, "bench --steps 1 --json "s + arguments);
    ASSERT_TRUE(ended_with(run, 0));
    EXPECT_GT(run.json()["seconds_per_step"], 0);
    EXPECT_GT(run.json()["peak_bytes"], 0);
  }
  ASSERT_TRUE(ended_with(run_tutti(folder, "init ablation"), 0));
  EXPECT_TRUE(ended_with(run_tutti(folder, "bench ablation.toml --set train.batch_size=1e6"), 1,
                         "out of memory"));
}

TEST(Usage, BenchProfilesEachOperation) {
  const ScratchFolder folder;
  folder.write("net.toml", R"(
task = "classify"
data = { size = 6, channels = 3, classes = 3 }
train = { batch_size = 4, shards = 2 }
loss.cross_entropy = {}
model.type = "layers"
model.layers = [{ type = "conv2d", channels = 5, kernel = 3, name = "a" }, { type = "batch_norm" },
                { type = "flatten" }, { type = "linear" }])");
  const std::string command = "bench net.toml --device cpu --replicas 2 --steps 3 --profile";
  const Finished run = run_tutti(folder, command + " --json");
  ASSERT_TRUE(ended_with(run, 0));
  // The image needs no gradient, so the convolution has two products and the linear layer three.
  constexpr double kConvolution = 2 * (4 * 4 * 5) * (3 * 3 * 3);
  constexpr double kLinear = 2 * (4 * 4 * 5) * 3;
  const auto json = run.json();
  EXPECT_EQ(json["flops_per_step"], 4 * (2 * kConvolution + 3 * kLinear));
  EXPECT_EQ(json["sync_points"], 3);  // batch norm each way, and the loss
  EXPECT_GT(json["gemm_flops_per_second"], 0);
  double forward = 0;
  for (const auto& entry : json["profile"]) {
    EXPECT_GT(entry["seconds"], 0);
    if (entry["operation"] == "convolve" && entry["pass"] == "forward") {
      forward += entry["flops"].get<double>();
    }
  }
  EXPECT_EQ(forward, 2 * kConvolution);
  const Finished text = run_tutti(folder, command);
  for (const char* part : {"batch_norm\n", "optimizer\n", "convolve at ", "3 sync points"}) {
    EXPECT_TRUE(contains(text.out, part));
  }
}

TEST(Usage, TheDeviceIsNeverChosenSilently) {
  const ScratchFolder folder;
  folder.write("a.wav", sine(100, 0.1));
  const bool gpu = find_cuda().backend != nullptr;
  EXPECT_TRUE(ended_with(run_tutti(folder, "score a.wav a.wav"), 0,
                         gpu ? "device: cuda" : "device: cpu, since"));
  EXPECT_TRUE(ended_with(run_tutti(folder, "score a.wav a.wav --device cuda"), gpu ? 0 : 2,
                         gpu ? "" : "--device cuda: "));
}

}  // namespace
}  // namespace tutti::test
