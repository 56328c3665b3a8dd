#include "support/same_bits.h"

#include "cuda/backend.h"
#include "tasks/experiment.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(SameBits);

TEST_P(SameBits, OnOneToFiveReplicas) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder), {}, {2, 3, 4, 5});
}

TEST_P(SameBits, WithAccumulationAndTheOtherOptions) {
  const ScratchFolder folder;
  expect_same_bits(
      GetParam(), write_ragged_recipe(folder),
      {"train.accumulate=3", "train.shards=3", "model.causal=false", "model.resample=1",
       "loss.stft.scope=example", "loss.stft.framing=tensorflow", "loss.stft.reference_floor=0.01",
       "optimizer={type='sgd', momentum=0.9}", "schedule={type='cosine', warmup_steps=1}"},
      {2, 3});
}

TEST_P(SameBits, WithMixingResamplingChannelsAndSilence) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  folder.write("train/clean/stereo.flac", Audio{22050, {sine(700, 0.01), Samples(700)}});
  folder.write("noise/hum.flac", Audio{16000, {sine(900, 0.02)}});
  folder.write("noise/silent.wav", Samples(50));
  const std::string mixed = fmt::format(
      "{{clean='{0}/train/clean', noise=['{0}/noise', 'builtin:white', 'builtin:pink', "
      "'builtin:brown']}}",
      folder.path().string());
  expect_same_bits(
      GetParam(), recipe,
      {"data={sample_rate=8000, segment_seconds=0.02, valid_fraction=0.4}", "data.train=" + mixed,
       "train.batch_size=4", "train.drop_last=true", "optimizer.type=adamw"},
      {3});
}

TEST_P(SameBits, WithMuonOnMatricesThatSpanTheReplicasParts) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"optimizer.type=muon", "model={type='mask', fft_size=32, hop=16, hidden=48}",
                    "train.epochs=2"},
                   {2, 3});
}

TEST_P(SameBits, ButNotWithAnotherSeed) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  EXPECT_FALSE(same_bits(train(recipe, {"train.epochs=1"}, place(1)),
                         train(recipe, {"train.epochs=1", "seed=4"}, place(1))));
}

TUTTI_DEVICE_SUITE(FastPath, "cuda_graphs", "cuda_overlap", "cuda_fast");

TEST_P(FastPath, GivesThePlainPathsBits) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const std::vector<std::string> set{"train.accumulate=2", "train.shards=3", "train.epochs=3"};
  const Record plain = train(recipe, set, place_on("cuda_plain", 1));
  // One replica records whole micro-batches, two have several shards, and three have one each.
  for (const int replicas : {1, 2, 3}) {
    EXPECT_TRUE(same_bits(plain, train(recipe, set, place(replicas)))) << replicas;
  }
}

TUTTI_DEVICE_SUITE(Gpu, "cuda_fast");

// Replicas that share a GPU sum through the host. So on a host with one GPU, only here does
// training go through NCCL.
TEST_P(Gpu, OneRankOfNcclGivesThePlainPathsBits) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const CudaBackend& cuda = *find_cuda().backend;
  std::vector<Placement> rank;
  rank.push_back(cuda.join(0, 0, 1, cuda.make_ticket(), {.bucket_bytes = 2048}));
  EXPECT_TRUE(
      same_bits(train(recipe, {}, place_on("cuda_plain", 1)), train(recipe, {}, std::move(rank))));
}

TEST_P(Gpu, Tf32AndConvolutionsWithoutCudnnStayCloseAndKeepThePromise) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const std::vector<std::string> set{"train.epochs=1", "train.shards=2", "model.hidden=8"};
  const double wanted = train(recipe, set, place_on("cpu", 1)).series("train.loss").at(1);
  for (const CudaOptions& options : {CudaOptions{.tf32 = true}, CudaOptions{.cudnn = false}}) {
    const Record alone = train(recipe, set, find_cuda().backend->place(1, options));
    EXPECT_NEAR(alone.series("train.loss").at(1), wanted, options.tf32 ? 1e-2 : 1e-4);
    EXPECT_TRUE(same_bits(alone, train(recipe, set, find_cuda().backend->place(2, options))));
  }
}

TEST_P(Gpu, Tf32LeavesTheLossesAlone) {
  const auto experiment = read_experiment(
      parse_recipe("data = { sample_rate = 8000, segment_seconds = 0.1 }\ntrain.batch_size = 2\n"
                   "[loss.si_sdr]\n[loss.stft]\nmel_bins = 8\nfft_sizes = [128]\n"
                   "hop_sizes = [64]\nwin_lengths = [128]",
                   "losses"),
      Benchmark{1, true});
  const auto task = experiment->make_task();
  const auto run = [&](bool tf32) {
    const auto gpu = find_cuda().backend->place(1, {.tf32 = tf32}).front().device;
    auto graph = std::make_unique<Graph>(Graph::Mode::Training);
    const Value terms = task->build(*graph, 2, 1);
    const Value estimate(*graph, 0);
    Evaluator evaluator(*gpu);
    evaluator.run(std::move(graph), *task->load(1, 1, std::array<Index, 2>{0, 1}));
    return std::pair(evaluator.read<double>(terms), evaluator.read_gradient(estimate));
  };
  EXPECT_EQ(run(true), run(false));
}

// At this size the libraries choose the kernels that real runs get. It needs a real GPU's speed, so
// only gpu-check runs it.
TEST_P(Gpu, DISABLED_AtFullSize) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  folder.write_pairs("train", {16000, 40000, 9000, 30000, 16001});
  const std::vector<std::string> set{"model={type='demucs'}",  "loss.stft={}",
                                     "data.segment_seconds=2", "train.shards=4",
                                     "train.epochs=1",         "optimizer.lr=3e-4"};
  const Record alone = train(recipe, set, place(1));
  EXPECT_NEAR(alone.series("train.loss").at(0),
              train(recipe, set, place_on("cpu", 4)).series("train.loss").at(0), 1e-4);
  EXPECT_TRUE(same_bits(alone, train(recipe, set, place_on("cuda_plain", 1))));
  for (const int replicas : {2, 4})
    EXPECT_TRUE(same_bits(alone, train(recipe, set, place(replicas)))) << replicas;
}

}  // namespace
}  // namespace tutti::test
