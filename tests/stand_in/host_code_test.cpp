// What the host code in cuda/ asks of NVIDIA's libraries, counted by the stand-in.
#include <cstdlib>

#include "cuda/backend.h"
#include "cuda/nccl_sum.h"
#include "machine.h"
#include "support/training.h"

namespace tutti {
namespace {

using Calls = std::map<std::string, int>;

std::vector<Placement> place(int replicas, const CudaOptions& options) {
  return tutti_cuda_backend()->place(replicas, options);
}

/// The calls of one more step, on two GPUs with two shards each.
Calls calls_in_a_step(const CudaOptions& options) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto run = [&](const std::string& steps) {
    stand_in::Machine()->calls.clear();
    train(recipe,
          {"train={batch_size=4, drop_last=true, validate_every=99, checkpoint_every=99, steps=" +
           steps + "}"},
          place(2, options));
    return stand_in::Machine()->calls;
  };
  Calls calls = run("3");
  for (const auto& [name, count] : run("2")) calls[name] -= count;
  return calls;
}

TEST(HostCode, AStepReplaysGraphsAllocatesNothingAndWaitsOnce) {
  Calls calls = calls_in_a_step({.overlap = false});
  EXPECT_EQ(calls["cudaGraphLaunch"], 4 * 2);
  EXPECT_EQ(calls["ncclAllReduce"], 2 * 2);
  EXPECT_EQ(calls["waits for queued work"], 2 * 1);
  // Two for the norm, one for the optimizer, one for the roll call, and six for checksums.
  EXPECT_EQ(calls["cudaLaunchKernel"], 2 * 10);
  for (const char* name :
       {"cudaMalloc", "cudaMallocHost", "cudaFree", "cufftCreate", "cudaStreamBeginCapture"}) {
    EXPECT_EQ(calls[name], 0) << name;
  }
}

TEST(HostCode, OverlapSumsInBucketsWithoutWaiting) {
  Calls calls = calls_in_a_step({.graphs = false, .bucket_bytes = 2048});
  EXPECT_EQ(calls["cudaGraphLaunch"], 0);
  EXPECT_GT(calls["ncclAllReduce"], 2 * 4);
  EXPECT_EQ(calls["waits for queued work"], 2 * 1);
}

TEST(HostCode, DemucsConvolvesOnCudnnUnlessThatIsSwitchedOff) {
  // Four convolutions of three passes each, less the input's gradient, in each of four shards.
  EXPECT_EQ(calls_in_a_step({.graphs = false})["cudnnConvolution"], (4 * 3 - 1) * 4);
  EXPECT_EQ(calls_in_a_step({.cudnn = false, .graphs = false})["cudnnConvolution"], 0);
}

TEST(HostCode, Tf32IsOnlyUsedWhenAskedFor) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  EXPECT_FALSE(same_bits(train(recipe, {"train.epochs=1"}, place(1, {.tf32 = true})),
                         train(recipe, {"train.epochs=1"}, place(1, {}))));
}

TEST(HostCode, OutOfMemorySaysHowMuchAndWhatToChange) {
  const ScratchFolder folder;
  const std::string message = message_of<OutOfMemory>(
      [&] { train(write_ragged_recipe(folder), {"data.segment_seconds=2000"}, place(1, {})); });
  EXPECT_TRUE(contains(message, "cuda:0 has 4.0 GiB of memory; training needs "));
  EXPECT_TRUE(contains(message, "train.accumulate"));
}

TEST(HostCode, MixedModelsGetAWarning) {
  ::setenv("TUTTI_STAND_IN_GPUS", "4", 1);
  EXPECT_FALSE(mixed_models_warning(place(3, {})));
  EXPECT_TRUE(contains(mixed_models_warning(place(4, {})).value_or(""), "but cuda:3 is"));
  ::unsetenv("TUTTI_STAND_IN_GPUS");
}

}  // namespace
}  // namespace tutti
