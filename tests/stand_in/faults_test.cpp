// The built program on pretend GPUs that go wrong: its exit status and its message.
#include "support/program.h"
#include "support/training.h"

namespace tutti {
namespace {

Finished with_fault(const std::string& fault, const std::string& arguments,
                    const std::string& environment = "") {
  const ScratchFolder folder;
  write_ragged_recipe(folder);
  const Path stand_in = fixture("").parent_path().parent_path() / "stand_in";
  return Running(folder,
                 fmt::format("{} TUTTI_STAND_IN_FAULT='{}' LD_LIBRARY_PATH='{}' {} {}", environment,
                             fault, stand_in.string(), tutti_command(), arguments))
      .finish();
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
}  // namespace tutti
