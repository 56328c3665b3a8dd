// What the host code in cuda/ asks of NVIDIA's libraries, counted by the stand-in.
#include <dlfcn.h>

#include <cstdlib>

#include "cuda/backend.h"
#include "cuda/kernel_registry.h"
#include "machine.h"
#include "support/training.h"
#include "support/tuned_cases.h"
#include "tasks/experiment.h"

namespace tutti::test {
namespace {

using Calls = std::map<std::string, int>;

std::vector<Placement> place(int replicas, const CudaOptions& options) {
  return tutti_cuda_backend()->place(replicas, options);
}

/// The calls of one more step, in four shards.
Calls calls_in_a_step(const CudaOptions& options, int gpus = 2,
                      const std::string& more = "seed=3") {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto run = [&](const std::string& steps) {
    stand_in::Machine()->calls.clear();
    train(recipe,
          {"train={batch_size=4, drop_last=true, validate_every=99, checkpoint_every=99, steps=" +
               steps + "}",
           more},
          place(gpus, options));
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

/// With `norms` batch norms, each of which is two sync points.
std::string normalised_model(int norms) {
  std::string layers;
  for (int i = 0; i < norms; ++i)
    layers += "{type='conv1d', channels=24, kernel=1}, {type='batch_norm'}, ";
  return "model={type='layers', layers=[" + layers + "{type='conv1d', kernel=1}]}";
}

TEST(HostCode, OneReplicaLaunchesOneGraphWhateverItsSyncPoints) {
  Calls few = calls_in_a_step({}, 1, normalised_model(1));
  Calls many = calls_in_a_step({}, 1, normalised_model(4));
  EXPECT_EQ(many["cudaGraphLaunch"], 1);
  EXPECT_EQ(many["cudaEventRecord"], few["cudaEventRecord"]);
  EXPECT_EQ(many["waits for queued work"], 1);
}

TEST(HostCode, BatchStatisticsDoNotWaitBehindGradientBuckets) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  const auto overtakings = [&](const CudaOptions& options) {
    stand_in::Machine()->calls.clear();
    train(recipe, {normalised_model(3), "train.epochs=1"}, place(2, options));
    return stand_in::Machine()->calls["sums that end before an earlier one"];
  };
  EXPECT_GT(overtakings({.bucket_bytes = 2048}), 0);
  EXPECT_EQ(overtakings({.overlap = false}), 0);
}

TEST(HostCode, TheNextInputCrossesTheBusWhileTheStreamIsStillBusy) {
  const auto device = place(1, {}).front().device;
  device->enter();
  const auto stream = device->make_stream();
  const Buffer tensor = device->allocate(4);
  const auto feed = [&](float value) {
    stream->feed(std::array{Upload{tensor.as<void>(), &value, sizeof(value)}});
  };
  feed(1);
  stream->zero(tensor.as<void>(), 4);  // stands for the step
  feed(2);
  CUstream_st& bus = stand_in::Machine()->streams.back();
  EXPECT_TRUE(stand_in::Machine::advance(&bus, bus.queued()));
  EXPECT_EQ(*tensor.as<float>(), 1);
  float fed = 0;
  stream->read(&fed, tensor.as<void>(), sizeof(fed));
  EXPECT_EQ(fed, 2);
}

TEST(HostCode, ValidationMakesNoPlansForEachNewLength) {
  const auto plans_for = [](Index files) {
    const ScratchFolder folder;
    const Path recipe = write_ragged_recipe(folder);
    std::vector<Index> lengths(files);
    for (Index i = 0; i < files; ++i) lengths[i] = 200 + 25 * i;
    folder.write_pairs("valid", lengths);
    stand_in::Machine()->calls.clear();
    train(recipe, {"train.epochs=1", "train.shards=1"}, place(1, {}));
    return stand_in::Machine()->calls;
  };
  Calls few = plans_for(2);
  Calls many = plans_for(20);
  EXPECT_EQ(many["planning a convolution"], few["planning a convolution"]);
  // Under 32 frames, there are five powers of two, for each of the two resolutions.
  EXPECT_LE(many["cufftCreate"], few["cufftCreate"] + 2 * 5);
}

TEST(HostCode, UnevenPaddingAndDepthwiseConvolutionsStayOnCudnn) {
  const auto device = place(1, {}).front().device;
  device->enter();
  const Convolution causal = convolution_along(2, {}, {9, 3, 1, 2, 4, 0}, 2, 3, 1);
  const Convolution depthwise = convolution_along(2, {}, {9, 3, 1, 1, 1, 1}, 4, 4, 4);
  const Convolution unsupported{2, 9, 2, 2, 3, 2};
  const std::string chosen = device->choose_algorithms(
      {{{causal}, {depthwise, Product::WeightGradient}, {unsupported, Product::InputGradient}}});
  EXPECT_TRUE(contains(chosen, "cuDNN's engine 7 (2=7) for the output"));
  EXPECT_TRUE(contains(chosen, "cuDNN's engine 7 (2=7) for the weight gradient"));
  EXPECT_TRUE(contains(chosen, "cuBLAS for the input gradient"));
}

TEST(HostCode, AnEngineThatCannotAddToAGradientIsPassedOver) {
  const auto engine = [] {
    const auto device = place(1, {.tf32 = true}).front().device;
    device->enter();
    return device->choose_algorithms({{{{2, 9, 2, 2, 3, 1}, Product::InputGradient, true}}});
  };
  EXPECT_TRUE(contains(engine(), "engine 6 "));
  ::setenv("TUTTI_STAND_IN_FAULT", "beta", 1);
  EXPECT_TRUE(contains(engine(), "engine 7 "));
  ::unsetenv("TUTTI_STAND_IN_FAULT");
}

TEST(HostCode, TheMemoryFigureCoversWhatTrainingAllocates) {
  const ScratchFolder folder;
  const auto experiment = read_experiment(
      load_recipe(write_ragged_recipe(folder), {{"data.segment_seconds=0.5", "train.shards=2"}}),
      Benchmark{1});
  const auto task = experiment->make_task();
  Trainer trainer(*task, experiment->options(), place(1, {}));
  Job job(60);
  Observer nobody;
  trainer.train(job, nobody, {.saves = false});
  const auto peak = static_cast<double>(trainer.placements().front().device->peak_bytes());
  EXPECT_NEAR(static_cast<double>(trainer.memory().device_bytes), peak, 64 << 10);
}

TEST(HostCode, EveryWideKernelIsAmongThoseTestedAgainstTheirPlainForms) {
  const auto device = place(1, {}).front().device;
  device->enter();
  stand_in::Machine()->launched.clear();
  for (const auto& [name, op] : tuned_cases()) {
    run_op(*device, op);
    run_with_gradients(*device, op);
  }
  std::vector<std::string_view> missed;
  for (const auto& [name, kernel] : gpu::registered_kernels()) {
    if (kernel.wide != nullptr && !stand_in::Machine()->launched.contains(kernel.wide))
      missed.push_back(name);
  }
  // The second is no operation's, and has a test among the Libraries. The others serve only
  // channels that are no multiple of four, and so never run wide.
  EXPECT_EQ(missed, (std::vector<std::string_view>{"AffineAddReluSums<AsItIs>", "MoveAverage",
                                                   "ReluBackward<PlusBias>"}));
}

// This program has the kernels as g++ compiles them, and the real module as nvcc does.
TEST(HostCode, NvccRegistersTheSameKernelsInTheSameSizes) {
  void* module = ::dlopen(TUTTI_REAL_MODULE, RTLD_NOW | RTLD_DEEPBIND);
  ASSERT_NE(module, nullptr) << ::dlerror();
  const auto real =
      reinterpret_cast<decltype(&tutti_cuda_backend)>(::dlsym(module, "tutti_cuda_backend"));
  ASSERT_NE(real(), tutti_cuda_backend());
  EXPECT_EQ(real()->kernels(), tutti_cuda_backend()->kernels());
  EXPECT_GT(real()->kernels().size(), 100U);
}

TEST(HostCode, DemucsConvolvesOnCudnnUnlessThatIsSwitchedOff) {
  // Two convolutions of three passes each, in each of four shards. The outer two run directly.
  EXPECT_EQ(calls_in_a_step({.graphs = false})["cudnnBackendExecute"], 2 * 3 * 4);
  EXPECT_EQ(calls_in_a_step({.cudnn = false, .graphs = false})["cudnnBackendExecute"], 0);
}

TEST(HostCode, Tf32ChangesTheBits) {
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
}  // namespace tutti::test
