// The built program on pretend GPUs that go wrong: its exit status and its message.
#include "support/program.h"
#include "support/training.h"

namespace tutti::test {
namespace {

Finished in_folder(const ScratchFolder& folder, const std::string& fault,
                   const std::string& arguments, const std::string& environment = "") {
  const Path stand_in = fixture("").parent_path().parent_path() / "stand_in";
  return Running(folder,
                 fmt::format("{} TUTTI_STAND_IN_FAULT='{}' LD_LIBRARY_PATH='{}' {} {}", environment,
                             fault, stand_in.string(), tutti_command(), arguments))
      .finish();
}

Finished with_fault(const std::string& fault, const std::string& arguments,
                    const std::string& environment = "") {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  return in_folder(folder, fault, arguments, environment);
}

TEST(FaultyGpus, DoctorTestsEveryLinkAndNamesABadOne) {
  EXPECT_TRUE(contains(with_fault("", "doctor").out, "each of the 6 links between GPUs"));
  for (const char* command : {"doctor", "train ragged.toml"}) {
    const Finished run = with_fault("link", command);
    EXPECT_TRUE(ended_with(run, 3, "a pattern copied from cuda:2 to cuda:1 arrived as zeros"));
    EXPECT_TRUE(contains(run.err, "NCCL_P2P_DISABLE=1"));
  }
  EXPECT_TRUE(ended_with(with_fault("link", "doctor", "NCCL_P2P_DISABLE=1"), 0));
}

TEST(SoundGpus, AProfileRunsEachOperationOutsideTheGraphs) {
  const Finished run = with_fault("", "bench ragged.toml --replicas 2 --steps 1 --profile");
  ASSERT_TRUE(ended_with(run, 0, "device: cuda"));
  for (const char* part : {"lstm\n", "sync points, with waiting\n", "the last sum"}) {
    EXPECT_TRUE(contains(run.out, part));
  }
}

TEST(FaultyGpus, ADriverThatDoesNotWorkIsNeverASilentRunOnTheCpu) {
  for (const char* command : {"train ragged.toml", "doctor", "score valid/clean valid/noisy"}) {
    const Finished run = with_fault("driver", command);
    EXPECT_TRUE(ended_with(run, 1, "the stand-in's driver is too old"));
    EXPECT_TRUE(contains(run.err, "--device cpu"));
  }
  EXPECT_TRUE(ended_with(with_fault("", "doctor", "TUTTI_STAND_IN_GPUS=0"), 1, "no usable GPU"));
  EXPECT_TRUE(ended_with(with_fault("driver", "doctor --device cpu"), 0));
  EXPECT_TRUE(ended_with(with_fault("driver", "doctor", "CUDA_VISIBLE_DEVICES="), 0, "hides them"));
}

TEST(FaultyGpus, AnotherEngineOnOneGpuOrAfterAResumeIsNamed) {
  EXPECT_TRUE(
      ended_with(with_fault("engine", "train ragged.toml --stop-after 1"), 75,
                 "cuda:1 differs from cuda:0 in its algorithms (cuDNN's engine 7 (2=7) for"));
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const std::string command = "train ragged.toml --replicas 1 --resume --stop-after ";
  ASSERT_TRUE(ended_with(in_folder(folder, "", command + "1"), 75));
  EXPECT_EQ(in_folder(folder, "", command + "2").err.find("warning"), std::string::npos);
  EXPECT_TRUE(
      ended_with(in_folder(folder, "beta", command + "3"), 75,
                 "checkpoint was made in its algorithms (cuDNN's engine 7 (2=7) for the added"));
}

TEST(SoundGpus, TakeTf32UnlessTheRecipeSaysFp32) {
  const auto hash = [](const std::string& set) {
    return with_fault("", "verify ragged.toml --replicas 1 --steps 2 --json " + set)
        .json()["runs"][0]["hash"];
  };
  EXPECT_EQ(hash(""), hash("--set train.precision=tf32"));
  EXPECT_NE(hash(""), hash("--set train.precision=fp32"));
}

TEST(SoundGpus, InitGivesEachOneAShard) {
  const ScratchFolder folder;
  const auto shards = [&](const std::string& name, int gpus) {
    const std::string file = fmt::format("{}-{}.toml", name, gpus);
    const Finished run = in_folder(folder, "", fmt::format("init {} {}", name, file),
                                   fmt::format("TUTTI_STAND_IN_GPUS={}", gpus));
    const Index written = load_recipe(folder / file).table("train").integer("shards", 0, {});
    EXPECT_TRUE(ended_with(
        run, 0, gpus > 0 ? fmt::format("train.shards = {}, since", written) : "not fitted"));
    return written;
  };
  for (const auto& file : std::filesystem::directory_iterator(TUTTI_RECIPES)) {
    EXPECT_EQ(shards(file.path().stem(), 3), 3) << file;
  }
  EXPECT_EQ(shards("denoiser", 1), 1);
  EXPECT_EQ(shards("unet", 16), 8);  // its batch size
  EXPECT_EQ(shards("denoiser", 0), 4);
}

TEST(FaultyGpus, WrongArithmeticFailsTheSelfTest) {
  EXPECT_TRUE(ended_with(with_fault("gemm", "doctor"), 3, "self-test: a matrix product on cuda:1"));
}

TEST(FaultyGpus, ACorruptedSumIsFoundAtTheStartAndLater) {
  EXPECT_TRUE(ended_with(with_fault("sum 2", "train ragged.toml"), 3,
                         "self-test: a sum with a known answer is wrong"));
  // All replicas get the same wrong gradient, so their weights would never differ.
  EXPECT_TRUE(ended_with(with_fault("sum 6", "train ragged.toml"), 3,
                         "a sum of the step arrived corrupted on replica"));
}

TEST(FaultyGpus, AFlippedWeightBitNamesTheReplicaAndTheTensor) {
  EXPECT_TRUE(ended_with(
      with_fault("weight", "train ragged.toml --no-cuda-graphs"), 3,
      "replica 1 (cuda:1) differs from 2 others, which agree, first in encoder.0.2.weight"));
}

TEST(FaultyGpus, ASumThatNeverEndsMeetsItsDeadline) {
  const Finished run = with_fault("hang 4", "train ragged.toml --set train.timeout_seconds=5");
  EXPECT_TRUE(ended_with(run, 3, "waits at step 1, in the sum of the gradient"));
  EXPECT_TRUE(contains(run.err, "a device or a link hangs"));
}

TEST(FaultyGpus, VerifyNamesWhereAGpuOfAnotherModelFirstDiffers) {
  const Finished run = with_fault("rounding", "verify ragged.toml --replicas 1,2 --steps 2");
  EXPECT_TRUE(ended_with(run, 3, "2 replicas differs from 1 replica, first at step 1 in "));
}

}  // namespace
}  // namespace tutti::test
